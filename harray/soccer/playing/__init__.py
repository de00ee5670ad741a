"""One match: the programs, the frozen teams and their sandbox."""
