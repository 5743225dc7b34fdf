"""Every setting, declared once. Standard library only."""
