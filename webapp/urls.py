from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView

from webapp.api.views import health
from webapp.api.views.site import SiteViewSet
from webapp.console import errors

urlpatterns = [
    path("api/v1/", include(("webapp.api.urls", "api"))),
    path("api/schema/", SpectacularAPIView.as_view()),
    path("healthz", health.alive),
    path("healthz/ready", health.ready),
    path("metrics", SiteViewSet.as_view({"get": "metrics"})),
    path("", include("webapp.console.urls")),
]
handler404 = errors.not_found
handler500 = errors.server_error
