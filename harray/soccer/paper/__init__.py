"""FOSSE as published (Suzuki and Nakashima, 2019)."""
