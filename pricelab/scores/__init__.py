"""How good a simulator or a forecast is, and how sure we can be."""
