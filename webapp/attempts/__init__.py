"""Verifies and identifies: deciding, throttling and the match log."""
