"""The two papers' solvers, and the annealing schedule that they share."""
