"""Segment images by colour and texture, with no training data."""
