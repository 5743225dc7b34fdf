"""Images in memory: the choice of mode and scale, sampling, fitting, tiles and results."""
