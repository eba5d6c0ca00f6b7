from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.roles import Right
from webapp.api.base import ApiViewSet
from webapp.api.schema import summaries
from webapp.api.serializers.recipients import RecipientSerializer
from webapp.notifications import recipients
from webapp.notifications.models import Recipient


@summaries(list="List the recipients of alerts", destroy="Remove a recipient")
class RecipientViewSet(mixins.ListModelMixin, mixins.DestroyModelMixin, ApiViewSet):
    queryset = Recipient.objects.all()
    serializer_class = RecipientSerializer
    rights = Right.ADMINISTER

    @extend_schema(summary="Add a recipient of alerts")
    def create(self, request: Request) -> Response:
        fields = self.validated_data(RecipientSerializer)
        return self.respond_with(recipients.add_recipient(actor=self.api_key, **fields))

    def perform_destroy(self, instance: Recipient) -> None:
        recipients.remove_recipient(recipient=instance, actor=self.api_key)

    @extend_schema(summary="Send a recipient a test message", request=None)
    @action(detail=True, methods=["post"])
    def test(self, request: Request, pk: UUID) -> Response:
        recipients.send_test(recipient=self.get_object(), actor=self.api_key)
        return self.respond_with(self.get_object())
