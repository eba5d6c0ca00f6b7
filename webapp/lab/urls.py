from django.urls import path

from webapp.lab import views

urlpatterns = [
    path("compare/", views.compare, name="lab"),
    path("compare/capture/", views.capture, name="lab-capture"),
    path("images/", views.add_images, name="lab-images"),
    path("images/<uuid:image_id>.png", views.image, name="lab-image"),
    path("trials/", views.start_trial, name="start-trial"),
    path("trials/<uuid:trial_id>/", views.trial, name="trial"),
    path("evaluations/", views.evaluations, name="evaluations"),
    path("evaluations/<uuid:evaluation_id>/", views.evaluation, name="evaluation"),
    path("evaluations/<uuid:evaluation_id>/report/", views.report, name="report"),
    path("matchers/", views.matchers, name="matchers"),
    path("matchers/<slug:name>/remove/", views.remove_matcher, name="remove-matcher"),
]
