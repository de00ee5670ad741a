"""A simulator and an evaluator that rate every cycle of a match, for both teams."""
