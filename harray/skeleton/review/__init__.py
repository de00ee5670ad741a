"""A model's answers beside the truth, as counts and as figures for pages."""
