from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.access import limits
from webapp.accounts import services
from webapp.accounts.models import ApiKey, Staff
from webapp.accounts.roles import Right
from webapp.api.base import ApiViewSet
from webapp.api.schema import summaries
from webapp.api.serializers.accounts import (
    ApiKeySerializer,
    LinkSerializer,
    NewStaffSerializer,
    StaffSerializer,
)
from webapp.core.addresses import site_address
from webapp.core.database import write_transaction


@summaries(list="List the staff")
class StaffViewSet(mixins.ListModelMixin, ApiViewSet):
    queryset = Staff.objects.all()
    serializer_class = StaffSerializer
    lookup_value_converter = "int"
    rights = Right.ADMINISTER

    @extend_schema(
        summary="Add a member of staff",
        request=NewStaffSerializer,
        responses={201: StaffSerializer},
    )
    def create(self, request: Request) -> Response:
        return self.respond_with(
            services.add_staff(actor=self.api_key, **self.validated_data(NewStaffSerializer))
        )

    @extend_schema(summary="Change a role or limits, or switch someone off")
    @write_transaction()
    def partial_update(self, request: Request, pk: int) -> Response:
        staff = self.get_object()
        wanted = {"role": staff.role, "is_active": staff.is_active}
        wanted |= self.validated_data(StaffSerializer, partial=True)
        limits.change_staff_and_limits(staff=staff, actor=self.api_key, **wanted)
        return self.respond_with(self.get_object())

    @extend_schema(summary="Reset a sign-in", request=None, responses=LinkSerializer)
    @action(detail=True, methods=["post"])
    def reset(self, request: Request, pk: int) -> Response:
        path = services.reset_staff(staff=self.get_object(), actor=self.api_key)
        return Response({"link": site_address(request) + path})


@summaries(list="List the API keys", destroy="Revoke an API key")
class ApiKeyViewSet(mixins.ListModelMixin, mixins.DestroyModelMixin, ApiViewSet):
    queryset = ApiKey.objects.filter(is_revoked=False)
    serializer_class = ApiKeySerializer
    lookup_value_converter = "int"
    rights = Right.ADMINISTER

    @extend_schema(summary="Create an API key")
    def create(self, request: Request) -> Response:
        key, token = limits.create_limited_key(
            actor=self.api_key, **self.validated_data(ApiKeySerializer)
        )
        return self.respond_with(key, key=token)

    def perform_destroy(self, instance: ApiKey) -> None:
        services.revoke_api_key(key=instance, actor=self.api_key)
