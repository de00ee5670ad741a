"""Reading game logs, and storing matches."""
