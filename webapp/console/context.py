"""What every template may use."""

from functools import cache
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from webapp.core.models import COPY_NOTICE, SiteRecord
from webapp.doors.lockdown import lockdowns
from webapp.enrolments.models import Duplicate, Replacement
from webapp.notifications.alerts import undismissed


def site_context(request: HttpRequest) -> dict[str, Any]:
    return {
        "part": SimpleLazyObject(lambda: SiteRecord.current().part),
        "alert_count": cache(_count_alerts),
        "copy_notice": cache(lambda: SiteRecord.current().is_copy and COPY_NOTICE),
        "lockdowns": cache(lockdowns),
        "is_demo": settings.IS_DEMO,
        "most_bytes": settings.MAX_REQUEST_BYTES,
    }


def _count_alerts() -> int:
    return undismissed().count() + Duplicate.objects.count() + Replacement.objects.count()
