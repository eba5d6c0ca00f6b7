"""The address of every call under /api/v1/."""

from django.urls import path, register_converter
from rest_framework.routers import SimpleRouter

from webapp.api.person_paths import PersonConverter
from webapp.api.views import (
    access,
    accounts,
    attempts,
    audit,
    door_log,
    enrolments,
    lab,
    people,
    previews,
    recipients,
    stations,
    studies,
    webhooks,
)
from webapp.api.views.lockdown import LockdownViewSet
from webapp.api.views.site import SiteViewSet

register_converter(PersonConverter, "person")

router = SimpleRouter(use_regex_path=False)
router.register("verify", attempts.VerifyViewSet, "verify")
router.register("identify", attempts.IdentifyViewSet, "identify")
router.register("attempts", attempts.AttemptViewSet, "attempt")
router.register("people", people.PersonViewSet)
router.register("people/<person:person_id>/enrolments", enrolments.EnrolmentViewSet)
router.register("duplicates", enrolments.DuplicateViewSet)
router.register("replacements", enrolments.ReplacementViewSet)
router.register("groups", people.GroupViewSet)
router.register("consent-texts", people.ConsentTextViewSet)
router.register("stations", stations.StationViewSet)
router.register("stations/<uuid:station_id>/hours", access.HoursViewSet, "hours")
router.register("stations/<uuid:station_id>/people", access.StationPeopleViewSet, "station-people")
router.register("people/<person:person_id>/doors", access.PersonDoorsViewSet, "person-doors")
router.register("holidays", access.HolidayViewSet)
router.register("door-events", door_log.DoorEventViewSet)
router.register("daily-times", door_log.DailyTimesViewSet, "daily-times")
router.register(
    "stations/<uuid:station_id>/preview-tokens", previews.PreviewTokenViewSet, "preview-token"
)
router.register("audit", audit.AuditViewSet)
router.register("staff", accounts.StaffViewSet)
router.register("keys", accounts.ApiKeyViewSet)
router.register("recipients", recipients.RecipientViewSet)
router.register("webhooks", webhooks.WebhookViewSet)
router.register("lab/images", lab.ImageViewSet)
router.register("lab/matchers", lab.MatcherViewSet)
router.register("lab/trials", lab.TrialViewSet)
router.register("lab/evaluations", lab.EvaluationViewSet)
router.register("lab/studies", studies.StudyViewSet)
router.register("lab/studies/<uuid:study_id>/subjects", studies.SubjectViewSet)
router.register(
    "lab/studies/<uuid:study_id>/evaluations", studies.StudyEvaluationViewSet, "study-run"
)
router.register("lab/subjects/<uuid:subject_id>/images", studies.StudyImageViewSet)
urlpatterns = [
    *router.urls,
    path("lockdown/", LockdownViewSet.as_view({"get": "list", "post": "create", "delete": "lift"})),
    path("dashboard/", SiteViewSet.as_view({"get": "dashboard"})),
    path("settings/", SiteViewSet.as_view({"get": "read_settings", "patch": "change_settings"})),
    path("settings/thresholds/", SiteViewSet.as_view({"get": "previews"})),
]
