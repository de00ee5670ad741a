"""A typed record for each command's result. `records` turns them into JSON and back."""
