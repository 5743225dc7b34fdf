"""Results as pixels, plots and HTML. Nothing here knows a path."""
