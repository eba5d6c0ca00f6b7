from django.urls import path

from webapp.stations import views

urlpatterns = [
    path("", views.stations, name="stations"),
    path("<uuid:station_id>/pair/", views.pair_again, name="pair-station"),
    path("<uuid:station_id>/revoke/", views.revoke, name="revoke-station"),
]
