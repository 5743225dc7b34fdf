"""What the modes do with label maps: the spatial prior, regions, enlarging and confidence."""
