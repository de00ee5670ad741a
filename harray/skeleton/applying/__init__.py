"""A trained model on new recordings: `predict`, `detect` and `live`. None of them needs Ray."""
