from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from webapp import site_settings
from webapp.accounts.roles import Right
from webapp.api.base import ApiViewSet
from webapp.api.serializers.site import (
    DashboardSerializer,
    PreviewSerializer,
    SettingsSerializer,
)
from webapp.core.models import SiteRecord
from webapp.reports import figures, thresholds


class SiteViewSet(ApiViewSet):
    serializer_class = SettingsSerializer
    pagination_class = None
    rights = {
        **dict.fromkeys(["dashboard", "metrics", "previews", "read_settings"], Right.REVIEW),
        "change_settings": Right.ADMINISTER,
    }

    def get_object(self) -> SiteRecord:
        return SiteRecord.current()

    @extend_schema(summary="Get the dashboard's figures", responses=DashboardSerializer)
    def dashboard(self, request: Request) -> Response:
        return Response(DashboardSerializer(figures.all_figures()).data)

    @extend_schema(summary="Get the site's settings")
    def read_settings(self, request: Request) -> Response:
        return self.respond_with(self.get_object())

    @extend_schema(summary="Change the site's settings")
    def change_settings(self, request: Request) -> Response:
        changes = self.validated_data(SettingsSerializer, partial=True)
        return self.respond_with(site_settings.change_settings(actor=self.api_key, **changes))

    @extend_schema(
        summary="See how recent attempts would have gone at each threshold",
        responses=PreviewSerializer(many=True),
    )
    def previews(self, request: Request) -> Response:
        return Response(PreviewSerializer(thresholds.threshold_previews(), many=True).data)

    @extend_schema(summary="Get metrics for Prometheus", responses={(200, "text/plain"): str})
    def metrics(self, request: Request) -> HttpResponse:
        from webapp.reports.metrics import exposition

        return HttpResponse(exposition(), content_type="text/plain; version=0.0.4; charset=utf-8")
