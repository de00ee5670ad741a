"""Rating one position by itself, with a small network distilled from the model."""
