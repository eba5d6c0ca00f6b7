from django.apps import AppConfig


class AttemptsConfig(AppConfig):
    name = "webapp.attempts"
    # Stored sites and backups know this app's tables and migrations by this label.
    label = "matching"
