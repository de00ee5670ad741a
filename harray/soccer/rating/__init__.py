"""Using a trained model: on frames, on files and live."""
