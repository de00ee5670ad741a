"""`best`: people, streams, codebooks, encoder, ridge."""
