"""The `pricelab` command: batches, the output folder, workers and reports."""
