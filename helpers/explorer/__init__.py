"""Notebook 14: its controls, the panels that they redraw, and saving the report."""
