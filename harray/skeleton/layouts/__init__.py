"""Which joint is which: the layouts of known trackers, and those that users describe."""
