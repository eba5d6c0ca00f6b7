"""Staff, API keys, and the rights of their roles."""
