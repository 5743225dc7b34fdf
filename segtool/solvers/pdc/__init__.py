"""Parametric distributional clustering (Hermes, Zöller and Buhmann)."""
