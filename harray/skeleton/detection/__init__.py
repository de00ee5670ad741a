"""Actions in untrimmed recordings and live: features, a causal network, a decoder."""
