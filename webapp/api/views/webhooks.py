from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.roles import Right
from webapp.api.base import ApiViewSet
from webapp.api.schema import summaries
from webapp.api.serializers.webhooks import DeliverySerializer, WebhookSerializer
from webapp.notifications import webhooks
from webapp.notifications.models import Webhook


@summaries(list="List the webhooks", destroy="Remove a webhook")
class WebhookViewSet(mixins.ListModelMixin, mixins.DestroyModelMixin, ApiViewSet):
    queryset = Webhook.objects.all()
    serializer_class = WebhookSerializer
    rights = Right.ADMINISTER

    @extend_schema(summary="Add a webhook")
    def create(self, request: Request) -> Response:
        webhook, secret = webhooks.add_webhook(
            actor=self.api_key, **self.validated_data(WebhookSerializer)
        )
        return self.respond_with(webhook, signing_secret=secret)

    def perform_destroy(self, instance: Webhook) -> None:
        webhooks.remove_webhook(webhook=instance, actor=self.api_key)

    @extend_schema(summary="Read the delivery log", responses=DeliverySerializer(many=True))
    @action(detail=True)
    def deliveries(self, request: Request, pk: UUID) -> Response:
        page = self.paginate_queryset(self.get_object().deliveries.select_related("alert"))
        return self.get_paginated_response(DeliverySerializer(page, many=True).data)

    @extend_schema(summary="Send again what was not delivered", request=None)
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: UUID) -> Response:
        webhooks.retry_failed(webhook=(webhook := self.get_object()), actor=self.api_key)
        return self.respond_with(webhook)
