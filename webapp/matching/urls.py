from django.urls import path

from webapp.matching.views import enrol, recognise, review

urlpatterns = [
    path("", recognise.home, name="home"),
    path("identify/", recognise.identify, name="identify"),
    path("identify/at/<uuid:station_id>/", recognise.capture, name="identify-at"),
    path("verify/", recognise.choose_person, name="choose-person"),
    path("verify/<uuid:person_id>/", recognise.verify, name="verify"),
    path("verify/<uuid:person_id>/at/<uuid:station_id>/", recognise.capture, name="verify-at"),
    path("enrol/<uuid:person_id>/<side>/", enrol.enrol, name="enrol"),
    path("enrol/<uuid:person_id>/<side>/at/<uuid:station_id>/", enrol.capture, name="enrol-at"),
    path("samples/<uuid:sample_id>.png", enrol.captured_frame, name="captured-frame"),
    path("log/", review.log, name="log"),
    path("log/<uuid:attempt_id>/", review.attempt, name="attempt"),
    path("log/<uuid:attempt_id>/outcome/", recognise.outcome, name="outcome"),
    path("log/<uuid:attempt_id>/<name>.png", review.picture, name="picture"),
]
