"""Forecasts of risk: one protocol, the models behind it, and their walk-forward contest."""
