"""`analyze`, on Ray or in this process."""
