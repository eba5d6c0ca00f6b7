from django.urls import path

from webapp.stations.views import manage, operate, watch

urlpatterns = [
    path("stations/", manage.stations, name="stations"),
    path("stations/<uuid:station_id>/", manage.station, name="station"),
    path("stations/<uuid:station_id>/pair/", manage.pair_again, name="pair-station"),
    path("stations/<uuid:station_id>/revoke/", manage.revoke, name="revoke-station"),
    path("stations/<uuid:station_id>/banks/", manage.banks, name="banks"),
    path("stations/<uuid:station_id>/hold/", manage.hold, name="hold"),
    path("stations/<uuid:station_id>/kiosk/", manage.kiosk_link, name="kiosk-link"),
    path("unlock/", operate.unlock, name="unlock"),
    path("logs/doors/", watch.door_log, name="door-log"),
    path("kiosk/<token>/", watch.kiosk, name="kiosk"),
]
