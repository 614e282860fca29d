"""Aram (2022): two simulators, judged by entropy and mutual information."""
