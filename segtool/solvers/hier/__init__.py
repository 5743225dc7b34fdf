"""Hierarchical pairwise clustering by mean-field annealing (Hofmann, Puzicha and Buhmann)."""
