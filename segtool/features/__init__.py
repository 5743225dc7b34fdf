"""From pixels to binned colour and texture channels, and their histograms."""
