"""Where games are played: in this process, in others, or on a Dask cluster."""
