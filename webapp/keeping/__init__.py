"""Keeping a site's data: founding, backup, restore, moving, and rotating its key."""
