"""What follows the solvers: the spatial prior, merging, and borders."""
