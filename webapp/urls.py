from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView
from rest_framework.routers import SimpleRouter

from webapp.accounts import api as accounts
from webapp.audit import api as audit
from webapp.audit import views as audit_pages
from webapp.core import health, views
from webapp.lab import api as lab
from webapp.matching import api as matching
from webapp.oversight import views as oversight
from webapp.oversight.api import SiteCalls
from webapp.people import api as people
from webapp.stations import api as stations
from webapp.webhooks import api as webhooks
from webapp.webhooks import views as webhook_pages

router = SimpleRouter(use_regex_path=False)
router.register("verify", matching.VerifyCalls, "verify")
router.register("identify", matching.IdentifyCalls, "identify")
router.register("attempts", matching.AttemptCalls, "attempt")
router.register("people", people.PersonCalls)
router.register("people/<uuid:person_id>/enrolments", matching.EnrolmentCalls)
router.register("duplicates", matching.DuplicateCalls)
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
api_patterns = [
    *router.urls,
    path("dashboard/", SiteCalls.as_view({"get": "dashboard"})),
    path("settings/", SiteCalls.as_view({"get": "read_settings", "patch": "change_settings"})),
    path("settings/thresholds/", SiteCalls.as_view({"get": "previews"})),
]

urlpatterns = [
    path("api/v1/", include((api_patterns, "api"))),
    path("api/schema/", SpectacularAPIView.as_view()),
    path("healthz", health.alive),
    path("healthz/ready", health.ready),
    path("metrics", SiteCalls.as_view({"get": "metrics"})),
    path("", include("webapp.accounts.urls")),
    path("", include("webapp.matching.urls")),
    path("", include("webapp.stations.urls")),
    path("people/", include("webapp.people.urls")),
    path("lab/", include("webapp.lab.urls")),
    path("dashboard/", oversight.dashboard, name="dashboard"),
    path("logs/audit/", audit_pages.log, name="audit-log"),
    path("logs/audit/verify/", audit_pages.verify, name="verify-audit"),
    path("settings/site/", oversight.site_settings, name="site-settings"),
    path("settings/consent/", oversight.consent_texts, name="consent-texts"),
    path("settings/webhooks/", webhook_pages.webhooks, name="webhooks"),
    path("settings/webhooks/<uuid:webhook_id>/", webhook_pages.webhook, name="webhook"),
]
handler404 = views.not_found
handler500 = views.server_error
