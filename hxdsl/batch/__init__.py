"""Many instances at once: on this process, on worker processes or on a Dask cluster."""
