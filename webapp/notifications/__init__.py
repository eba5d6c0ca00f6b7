"""Alerts, their recipients, webhooks, and the deliveries to both."""
