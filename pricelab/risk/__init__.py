"""The latest risk forecast of a series or a portfolio, and the history of such forecasts."""
