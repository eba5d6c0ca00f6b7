from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.roles import Right
from webapp.core.api import Calls, Plain
from webapp.core.models import SiteRecord
from webapp.oversight import figures, policy


class SettingsSerializer(serializers.ModelSerializer[SiteRecord]):
    class Meta:
        model = SiteRecord
        fields = policy.SETTINGS


class PreviewSerializer(Plain):
    threshold = serializers.IntegerField()
    false_match_rate = serializers.CharField()
    recognised = serializers.IntegerField()
    newly_rejected = serializers.IntegerField()
    newly_recognised = serializers.IntegerField()


class DaySerializer(Plain):
    day = serializers.DateField()
    counts = serializers.DictField(child=serializers.IntegerField())


class RejectedSerializer(Plain):
    person = serializers.UUIDField(source="person.pk")
    rejections = serializers.IntegerField()
    verifies = serializers.IntegerField()


class ExpiringSerializer(Plain):
    id = serializers.UUIDField()
    expires_on = serializers.DateField()


class DashboardSerializer(Plain):
    days = DaySerializer(many=True)
    retry_reasons = serializers.DictField(child=serializers.IntegerField())
    decision_milliseconds = serializers.DictField(child=serializers.IntegerField(), allow_null=True)
    often_rejected = RejectedSerializer(many=True)
    slowed = serializers.DictField(child=serializers.IntegerField())
    expiring_count = serializers.IntegerField()
    expiring = ExpiringSerializer(many=True)


class SiteCalls(Calls):
    serializer_class = SettingsSerializer
    pagination_class = None
    rights = {
        **dict.fromkeys(["dashboard", "metrics", "previews", "read_settings"], Right.REVIEW),
        "change_settings": Right.ADMINISTER,
    }

    @extend_schema(summary="Get the dashboard's figures", responses=DashboardSerializer)
    def dashboard(self, request: Request) -> Response:
        return Response(DashboardSerializer(figures.all_figures()).data)

    @extend_schema(summary="Get the site's settings")
    def read_settings(self, request: Request) -> Response:
        return self.answer(SiteRecord.current())

    @extend_schema(summary="Change the site's settings")
    def change_settings(self, request: Request) -> Response:
        changes = self.valid(SettingsSerializer, partial=True)
        return self.answer(policy.change_settings(actor=self.key, **changes))

    @extend_schema(
        summary="See how recent attempts would have gone at each threshold",
        responses=PreviewSerializer(many=True),
    )
    def previews(self, request: Request) -> Response:
        return Response(PreviewSerializer(policy.threshold_previews(), many=True).data)

    @extend_schema(summary="Get metrics for Prometheus", responses={(200, "text/plain"): str})
    def metrics(self, request: Request) -> HttpResponse:
        from webapp.oversight.metrics import exposition

        return HttpResponse(exposition(), content_type="text/plain; version=0.0.4; charset=utf-8")
