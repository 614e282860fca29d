"""`make bench`: each step beside its peers, as ratios from one run."""
