from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from webapp.accounts.access import StaffRequest, requires
from webapp.accounts.roles import Right
from webapp.core.models import max_length
from webapp.core.views import page_of, posted, submit
from webapp.webhooks import services
from webapp.webhooks.models import Webhook


class WebhookForm(forms.Form):
    url = forms.CharField(
        label="Address", max_length=max_length(Webhook, "url"), widget=forms.URLInput
    )


@requires(Right.ADMINISTER)
def webhooks(request: StaffRequest) -> HttpResponse:
    form = WebhookForm(posted(request))
    _, secret = submit(form, services.add_webhook, actor=request.user) or (None, "")
    context = {
        "form": WebhookForm() if secret else form,
        "secret": secret,
        "webhooks": [(webhook, webhook.deliveries.first()) for webhook in Webhook.objects.all()],
    }
    return render(request, "webhooks/list.html", context)


@requires(Right.ADMINISTER)
def webhook(request: StaffRequest, webhook_id: UUID) -> HttpResponse:
    webhook = get_object_or_404(Webhook, pk=webhook_id)
    if "remove" in request.POST:
        services.remove_webhook(webhook=webhook, actor=request.user)
        return redirect("webhooks")
    if "retry" in request.POST:
        services.retry_failed(webhook=webhook, actor=request.user)
        messages.success(request, "What was not delivered is being sent again.")
        return redirect(webhook)
    context = {"webhook": webhook, "page": page_of(request, webhook.deliveries.all())}
    return render(request, "webhooks/webhook.html", context)
