"""Several members, held at given weights, as one series of prices."""
