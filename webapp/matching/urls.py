from django.urls import path

from webapp.matching.views import enrol, recognise, review

urlpatterns = [
    path("", recognise.home, name="home"),
    path("identify/", recognise.identify, name="identify"),
    path("identify/try/", recognise.start, name="try-identify"),
    path("verify/", recognise.choose_person, name="choose-person"),
    path("verify/<uuid:person_id>/", recognise.verify, name="verify"),
    path("verify/<uuid:person_id>/try/", recognise.start, name="try-verify"),
    path("enrol/<uuid:person_id>/<side>/", enrol.enrol, name="enrol"),
    path("enrol/<uuid:person_id>/<side>/samples/", enrol.change_samples, name="change-samples"),
    path("enrol/<uuid:person_id>/<side>/save/", enrol.save, name="save-enrolment"),
    path("enrol/<uuid:person_id>/<side>/remove/", enrol.remove, name="remove-enrolment"),
    path("samples/<uuid:sample_id>.png", enrol.captured_frame, name="captured-frame"),
    path("people/enrol-folder/", enrol.from_folder, name="enrol-folder"),
    path("duplicates/<int:duplicate_id>/dismiss/", enrol.dismiss, name="dismiss-duplicate"),
    path("logs/attempts/", review.log, name="log"),
    path("logs/attempts/export/", review.export, name="export-log"),
    path("logs/attempts/<uuid:attempt_id>/", review.attempt, name="attempt"),
    path("logs/attempts/<uuid:attempt_id>/outcome/", recognise.outcome, name="outcome"),
    path("logs/attempts/<uuid:attempt_id>/<name>.jpg", review.picture, name="picture"),
]
