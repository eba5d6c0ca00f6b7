from django.apps import AppConfig


class NotificationsConfig(AppConfig):
    name = "webapp.notifications"
    # Stored sites and backups know this app's tables and migrations by this label.
    label = "webhooks"
