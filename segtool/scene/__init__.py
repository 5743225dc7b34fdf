"""Photographs: regions bounded by edges, which take the place of the lattice's windows as sites."""
