"""Ray, storage and progress: the layer under both pipelines."""
