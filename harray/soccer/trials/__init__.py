"""From match results to judgements: strengths, the sequential test, and the search of settings."""
