"""What is done to a clip before either method sees it, as learnt from the training clips."""
