"""Tables, plots and HTML from result records."""
