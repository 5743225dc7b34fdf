"""The order of work, with no formulas."""
