"""The address of every call under /api/v1/."""

from django.urls import path
from rest_framework.routers import SimpleRouter

from webapp.api.views import accounts, attempts, audit, enrolments, lab, people, stations, webhooks
from webapp.api.views.site import SiteCalls

router = SimpleRouter(use_regex_path=False)
router.register("verify", attempts.VerifyCalls, "verify")
router.register("identify", attempts.IdentifyCalls, "identify")
router.register("attempts", attempts.AttemptCalls, "attempt")
router.register("people", people.PersonCalls)
router.register("people/<uuid:person_id>/enrolments", enrolments.EnrolmentCalls)
router.register("duplicates", enrolments.DuplicateCalls)
router.register("groups", people.GroupCalls)
router.register("consent-texts", people.ConsentTextCalls)
router.register("stations", stations.StationCalls)
router.register("door-events", stations.DoorEventCalls)
router.register("audit", audit.AuditCalls)
router.register("staff", accounts.StaffCalls)
router.register("keys", accounts.ApiKeyCalls)
router.register("webhooks", webhooks.WebhookCalls)
router.register("lab/images", lab.ImageCalls)
router.register("lab/matchers", lab.MatcherCalls)
router.register("lab/trials", lab.TrialCalls)
router.register("lab/evaluations", lab.EvaluationCalls)
urlpatterns = [
    *router.urls,
    path("dashboard/", SiteCalls.as_view({"get": "dashboard"})),
    path("settings/", SiteCalls.as_view({"get": "read_settings", "patch": "change_settings"})),
    path("settings/thresholds/", SiteCalls.as_view({"get": "previews"})),
]
