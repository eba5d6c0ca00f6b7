"""The chained audit log, and its copy in the ledger."""
