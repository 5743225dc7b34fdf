"""Where jobs run: processes, threads, or a Dask cluster."""
