"""Unattended doors, and unlocking."""
