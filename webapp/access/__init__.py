"""Who may pass where, and when."""
