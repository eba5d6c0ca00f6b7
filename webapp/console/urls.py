"""The address of every page."""

from allauth.account import views as allauth
from allauth.mfa.base import views as second_factor
from allauth.mfa.totp import views as totp
from django.contrib.auth.decorators import login_not_required
from django.urls import path

from webapp.console.permissions import local_only
from webapp.console.views import (
    access,
    accounts,
    alerts,
    audit,
    bulk,
    cards,
    dashboard,
    door_log,
    doors,
    enrol,
    hold_open,
    importing,
    lab,
    lockdown,
    match_log,
    people,
    recognise,
    sign_in,
    site_settings,
    skin_check,
    stations,
    studies,
    webhooks,
)
from webapp.enrolments.models import Duplicate, Replacement

# allauth's other pages need e-mail or let strangers sign up, so they get no address.
_ACCOUNTS = [
    path("sign-in/", accounts.sign_in, name="account_login"),
    path("sign-in/company/", sign_in.start, name="company-sign-in"),
    path("sign-in/company/callback/", sign_in.callback, name="company-callback"),
    path("sign-in/<int:staff_id>/<token>/", accounts.sign_in_by_link, name="sign-in-link"),
    # It also gives up a sign-in that is waiting for its code.
    path("sign-out/", login_not_required(allauth.logout), name="account_logout"),
    path("switched-off/", allauth.account_inactive, name="account_inactive"),
    path("password/", local_only(allauth.password_change), name="account_change_password"),
    path("password/set/", local_only(allauth.password_set), name="account_set_password"),
    path("set-up/<token>/", accounts.set_up, name="set-up"),
    path("account/", second_factor.index, name="mfa_index"),
    path("account/confirm/", allauth.reauthenticate, name="account_reauthenticate"),
    path("account/confirm/code/", second_factor.reauthenticate, name="mfa_reauthenticate"),
    path("account/second-factor/on/", local_only(totp.activate_totp), name="mfa_activate_totp"),
    path("account/second-factor/off/", totp.deactivate_totp, name="mfa_deactivate_totp"),
    path("sign-in/code/", second_factor.authenticate, name="mfa_authenticate"),
    path("settings/staff/", accounts.staff_list, name="staff"),
    path("settings/staff/<int:staff_id>/", accounts.edit_staff, name="edit-staff"),
    path("settings/staff/<int:staff_id>/reset/", accounts.reset_staff, name="reset-staff"),
    path("settings/sign-in/", sign_in.edit_settings, name="sign-in-settings"),
    path("settings/sign-in/company/off/", sign_in.remove_provider, name="remove-provider"),
    path(
        "settings/sign-in/second-factor/on/",
        sign_in.require_second_factor,
        {"is_required": True},
        name="require-second-factor",
    ),
    path(
        "settings/sign-in/second-factor/off/",
        sign_in.require_second_factor,
        {"is_required": False},
        name="waive-second-factor",
    ),
    path("settings/api-keys/", accounts.api_keys, name="api-keys"),
    path("settings/api-keys/<int:key_id>/revoke/", accounts.revoke_api_key, name="revoke-api-key"),
    path("api/docs/", accounts.api_docs, name="api-docs"),
]
_RECOGNITION = [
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
    path("alerts/", alerts.alerts, name="alerts"),
    path("alerts/count/", alerts.count, name="alert-count"),
    path(
        "duplicates/<int:alert_id>/dismiss/",
        alerts.dismiss,
        {"model": Duplicate},
        name="dismiss-duplicate",
    ),
    path(
        "replacements/<int:alert_id>/dismiss/",
        alerts.dismiss,
        {"model": Replacement},
        name="dismiss-replacement",
    ),
    path("logs/attempts/", match_log.log, name="log"),
    path("logs/attempts/export/", match_log.export, name="export-log"),
    path("logs/attempts/<uuid:attempt_id>/", match_log.attempt, name="attempt"),
    path("logs/attempts/<uuid:attempt_id>/outcome/", recognise.outcome, name="outcome"),
    path(
        "logs/attempts/<uuid:attempt_id>/delete-frame/", match_log.delete_frame, name="delete-frame"
    ),
    path("logs/attempts/<uuid:attempt_id>/<name>.jpg", match_log.picture, name="picture"),
]
_STATIONS = [
    path("stations/", stations.stations, name="stations"),
    path("stations/<uuid:station_id>/", stations.station, name="station"),
    path("stations/<uuid:station_id>/pair/", stations.pair, name="pair-station"),
    path("stations/<uuid:station_id>/revoke/", stations.revoke, name="revoke-station"),
    path("stations/<uuid:station_id>/remove/", stations.remove, name="remove-station"),
    path("stations/<uuid:station_id>/banks/", stations.banks, name="banks"),
    path("stations/<uuid:station_id>/skin/", skin_check.set_up, name="skin-check"),
    path("stations/<uuid:station_id>/skin/measure/", skin_check.measure, name="skin-measure"),
    path("stations/<uuid:station_id>/skin/change/", skin_check.change, name="skin-change"),
    path("stations/test-sheet.pdf", skin_check.sheet, name="skin-sheet"),
    path("stations/<uuid:station_id>/hold/", stations.hold, name="hold"),
    path(
        "stations/<uuid:station_id>/simulate/<name>/",
        stations.simulate_input,
        name="simulate-input",
    ),
    path("stations/<uuid:station_id>/kiosk/", stations.kiosk_link, name="kiosk-link"),
    path("unlock/", doors.unlock, name="unlock"),
    path("unlock/hold-open/", hold_open.doors, name="hold-open"),
    path("unlock/hold-open/<uuid:station_id>/", hold_open.start, name="start-hold-open"),
    path("unlock/hold-open/<uuid:station_id>/end/", hold_open.end, name="end-hold-open"),
    path("logs/doors/", door_log.log, name="door-log"),
    path("logs/doors/export/", door_log.export, name="export-door-log"),
    path("logs/days/", door_log.days, name="daily-times"),
    path("logs/days/export/", door_log.export_days, name="export-daily-times"),
    path("kiosk/<token>/", doors.kiosk, name="kiosk"),
]
_RULES = [
    path("stations/<uuid:station_id>/hours/", access.station_hours, name="station-hours"),
    path("stations/<uuid:station_id>/people/", access.station_people, name="station-people"),
    path("people/<uuid:person_id>/doors/", access.person_doors, name="person-doors"),
    path("settings/holidays/", access.holidays, name="holidays"),
    path(
        "settings/holidays/<uuid:holiday_id>/remove/", access.remove_holiday, name="remove-holiday"
    ),
    path("lockdown/", lockdown.overview, name="lockdown"),
    path("lockdown/start/", lockdown.start, name="start-lockdown"),
    path("lockdown/start/<uuid:station_id>/", lockdown.start, name="start-lockdown"),
    path("lockdown/lift/<uuid:lockdown_id>/", lockdown.lift, name="lift-lockdown"),
]
_PEOPLE = [
    path("people/", people.people, name="people"),
    path("people/add/", people.add_person, name="add-person"),
    path("people/import/", importing.import_file, name="import-people"),
    path("people/change/", bulk.change_many, name="change-many"),
    path("people/groups/", people.groups, name="groups"),
    path("people/groups/<int:group_id>/remove/", people.remove_group, name="remove-group"),
    path("people/<uuid:person_id>/", people.person, name="person"),
    path("people/<uuid:person_id>/name/", people.rename, name="rename-person"),
    path("people/<uuid:person_id>/card/", cards.edit_card, name="edit-card"),
    path("people/<uuid:person_id>/pin/", cards.set_pin, name="set-pin"),
    path("people/<uuid:person_id>/pin/remove/", cards.remove_pin, name="remove-pin"),
    path("people/<uuid:person_id>/access/", people.edit_access, name="edit-access"),
    path("people/<uuid:person_id>/consent/", people.record_consent, name="record-consent"),
    path("people/<uuid:person_id>/reset-tries/", people.reset_tries, name="reset-tries"),
    path("people/<uuid:person_id>/export/", people.export, name="export-person"),
    path("people/<uuid:person_id>/erase/", people.erase_person, name="erase-person"),
]
_LAB = [
    path("lab/compare/", lab.compare, name="lab"),
    path("lab/compare/capture/", lab.capture, name="lab-capture"),
    path("lab/images/", lab.add_images, name="lab-images"),
    path("lab/images/<uuid:image_id>.png", lab.image, name="lab-image"),
    path("lab/trials/", lab.start_trial, name="start-trial"),
    path("lab/trials/<uuid:trial_id>/", lab.trial, name="trial"),
    path("lab/evaluations/", lab.evaluations, name="evaluations"),
    path("lab/evaluations/<uuid:evaluation_id>/", lab.evaluation, name="evaluation"),
    path("lab/evaluations/<uuid:evaluation_id>/report/", lab.report, name="report"),
    path("lab/studies/", studies.study_list, name="studies"),
    path("lab/studies/add/", studies.add_study, name="add-study"),
    path("lab/studies/<uuid:study_id>/", studies.study, name="study"),
    path("lab/studies/<uuid:study_id>/add/", studies.add_subject, name="add-subject"),
    path("lab/studies/<uuid:study_id>/evaluate/", studies.evaluate, name="evaluate-study"),
    path("lab/studies/<uuid:study_id>/download/", studies.download, name="download-study"),
    path("lab/studies/<uuid:study_id>/remove/", studies.remove_study, name="remove-study"),
    path("lab/subjects/<uuid:subject_id>/<int:session>/<side>/", studies.collect, name="collect"),
    path("lab/subjects/<uuid:subject_id>/withdraw/", studies.withdraw, name="withdraw-subject"),
    path("lab/study-images/<uuid:image_id>.png", studies.image, name="study-image"),
    path("lab/matchers/", lab.matchers, name="matchers"),
    path("lab/matchers/<slug:name>/remove/", lab.remove_matcher, name="remove-matcher"),
]
_SITE = [
    path("dashboard/", dashboard.dashboard, name="dashboard"),
    path("logs/audit/", audit.log, name="audit-log"),
    path("logs/audit/verify/", audit.verify, name="verify-audit"),
    path("settings/site/", site_settings.edit_settings, name="site-settings"),
    path("settings/consent/", site_settings.consent_texts, name="consent-texts"),
    path("settings/webhooks/", webhooks.webhook_list, name="webhooks"),
    path("settings/webhooks/<uuid:webhook_id>/", webhooks.webhook, name="webhook"),
]

urlpatterns = [*_ACCOUNTS, *_RECOGNITION, *_STATIONS, *_RULES, *_PEOPLE, *_LAB, *_SITE]
