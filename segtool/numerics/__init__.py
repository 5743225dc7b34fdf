"""What the mathematics shares: the compiler, Gibbs weights and the annealing schedule."""
