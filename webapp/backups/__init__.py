"""Backup, restore, key rotation, and moving to PostgreSQL."""
