"""The page on which an admin says who is told of alerts."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from webapp.accounts.roles import Right
from webapp.console.forms.recipients import RecipientForm
from webapp.console.pages import page_of, post_data, refusal_as_message, submit_form
from webapp.console.permissions import StaffRequest, requires
from webapp.notifications import recipients
from webapp.notifications.models import Alert, Recipient
from webapp.notifications.wording import line_of


@requires(Right.ADMINISTER)
def recipient_list(request: StaffRequest) -> HttpResponse:
    form = RecipientForm(post_data(request))
    if added := submit_form(form, recipients.add_recipient, actor=request.user):
        messages.success(request, f"{added} was added. Send a test to see that it works.")
        return redirect("recipients")
    page = page_of(request, Alert.objects.select_related("station"))
    context = {
        "form": form,
        "recipients": Recipient.objects.all(),
        "page": page,
        "lines": [line_of(alert) for alert in page.rows],
    }
    return render(request, "alerts/recipients.html", context)


@require_POST
@requires(Right.ADMINISTER)
def test_or_remove(request: StaffRequest, recipient_id: UUID) -> HttpResponse:
    if not (recipient := Recipient.objects.filter(pk=recipient_id).first()):
        messages.warning(request, "That recipient has been removed.")
    elif "remove" in request.POST:
        recipients.remove_recipient(recipient=recipient, actor=request.user)
    else:
        with refusal_as_message(request):
            recipients.send_test(recipient=recipient, actor=request.user)
            messages.success(
                request, f"The service took the test. See that it reached {recipient}."
            )
    return redirect("recipients")
