from uuid import UUID

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.roles import Right
from webapp.core.api import Calls, Plain
from webapp.core.models import max_length
from webapp.webhooks import services
from webapp.webhooks.models import Delivery, Webhook


class WebhookSerializer(Plain):
    id = serializers.UUIDField(read_only=True)
    url = serializers.CharField(max_length=max_length(Webhook, "url"))
    signing_secret = serializers.CharField(
        read_only=True, allow_null=True, help_text="Null once created."
    )


class DeliverySerializer(serializers.ModelSerializer[Delivery]):
    class Meta:
        model = Delivery
        fields = ("id", "attempt", "created_at", "state", "tries", "next_try_at", "last_answer")


@extend_schema_view(
    list=extend_schema(summary="List the webhooks"),
    destroy=extend_schema(summary="Remove a webhook"),
)
class WebhookCalls(mixins.ListModelMixin, mixins.DestroyModelMixin, Calls):
    queryset = Webhook.objects.all()
    serializer_class = WebhookSerializer
    rights = Right.ADMINISTER

    @extend_schema(summary="Add a webhook")
    def create(self, request: Request) -> Response:
        webhook, secret = services.add_webhook(actor=self.key, **self.valid(WebhookSerializer))
        return self.answer(webhook, signing_secret=secret)

    def perform_destroy(self, instance: Webhook) -> None:
        services.remove_webhook(webhook=instance, actor=self.key)

    @extend_schema(summary="Read the delivery log", responses=DeliverySerializer(many=True))
    @action(detail=True)
    def deliveries(self, request: Request, pk: UUID) -> Response:
        page = self.paginate_queryset(self.get_object().deliveries.all())
        return self.get_paginated_response(DeliverySerializer(page, many=True).data)

    @extend_schema(summary="Send again what was not delivered", request=None)
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: UUID) -> Response:
        services.retry_failed(webhook=(webhook := self.get_object()), actor=self.key)
        return self.answer(webhook)
