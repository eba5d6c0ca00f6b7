"""Figures for the dashboard, the settings page and the metrics."""
