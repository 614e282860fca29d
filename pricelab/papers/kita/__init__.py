"""Kita et al. (2012): a Bayesian network that predicts tomorrow's return."""
