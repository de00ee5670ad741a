"""A reader for each kind of input. Each ends in the same `Clip`."""
