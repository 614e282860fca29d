"""A folder for each paper, and the ledger that judges their claims."""
