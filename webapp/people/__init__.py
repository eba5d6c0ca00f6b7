"""People, groups, consent and imports."""
