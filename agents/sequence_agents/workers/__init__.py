"""The one pool of workers, which the arena and the trainer share: here, or on a Dask cluster."""
