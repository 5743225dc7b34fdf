"""Comparison of label maps with ground truth."""
