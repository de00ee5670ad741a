"""The only part of the package that hands skeleton work to Ray."""
