from celery import Celery

app = Celery("carpus", include=["webapp.matching.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
