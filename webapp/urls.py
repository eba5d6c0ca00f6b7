from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView
from rest_framework.routers import SimpleRouter

from webapp.core.views import healthz, not_found
from webapp.matching import api as matching
from webapp.people import api as people

router = SimpleRouter(use_regex_path=False)
router.register("people", people.PersonViewSet, "person")
router.register("people/<uuid:person_id>/enrolments", matching.EnrolmentViewSet, "enrolment")
router.register("attempts", matching.AttemptViewSet, "attempt")
api_patterns = [
    *router.urls,
    path("verify/", matching.VerifyView.as_view()),
    path("identify/", matching.IdentifyView.as_view()),
]

urlpatterns = [
    path("healthz", healthz),
    path("api/schema/", SpectacularAPIView.as_view()),
    path("api/v1/", include((api_patterns, "api"))),
    path("", include("webapp.accounts.urls")),
    path("", include("webapp.matching.urls")),
    path("people/", include("webapp.people.urls")),
    path("", include("webapp.stations.urls")),
]
handler404 = not_found
