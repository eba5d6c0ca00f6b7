from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from webapp.accounts.roles import Right
from webapp.console.forms.webhooks import WebhookForm
from webapp.console.pages import page_of, post_data, submit_form
from webapp.console.permissions import StaffRequest, requires
from webapp.console.repeats import redirect_with_secret, secret_in
from webapp.notifications import webhooks
from webapp.notifications.models import Webhook


@requires(Right.ADMINISTER)
def webhook_list(request: StaffRequest) -> HttpResponse:
    form = WebhookForm(post_data(request))
    if added := submit_form(form, webhooks.add_webhook, actor=request.user):
        return redirect_with_secret(request, request.path, added[1])
    context = {
        "form": form,
        "secret": secret_in(request),
        "webhooks": [(webhook, webhook.deliveries.first()) for webhook in Webhook.objects.all()],
    }
    return render(request, "webhooks/list.html", context)


@requires(Right.ADMINISTER)
def webhook(request: StaffRequest, webhook_id: UUID) -> HttpResponse:
    webhook = get_object_or_404(Webhook, pk=webhook_id)
    if "remove" in request.POST:
        webhooks.remove_webhook(webhook=webhook, actor=request.user)
        return redirect("webhooks")
    if "retry" in request.POST:
        webhooks.retry_failed(webhook=webhook, actor=request.user)
        messages.success(request, "What was not delivered is being sent again.")
        return redirect(webhook)
    context = {
        "webhook": webhook,
        "page": page_of(request, webhook.deliveries.select_related("alert")),
    }
    return render(request, "webhooks/webhook.html", context)
