"""Change the access of many people at once."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from webapp.accounts.roles import Right
from webapp.console.forms.people import BulkChangeForm
from webapp.console.pages import filters_in, submit_form
from webapp.console.permissions import StaffRequest, requires
from webapp.core.tokens import digest
from webapp.people.access import change_access_of_each
from webapp.people.search import PeopleFilter, filter_people

_MOST_NAMED = 50


@require_POST
@requires(Right.ADMINISTER)
def change_many(request: StaffRequest) -> HttpResponse:
    """Show who was chosen and ask for the change, or make it if they are still the same people."""
    back = reverse("people", query=request.GET)
    try:
        ticked = [UUID(each) for each in request.POST.getlist("person")]
    except ValueError:
        raise BadRequest from None
    is_everyone = "everyone" in request.POST
    filters = filters_in(request, PeopleFilter) if is_everyone else {}
    people = filter_people(**filters, actor=request.user)
    people = people if is_everyone else people.filter(pk__in=ticked)
    if not (ids := sorted(people.values_list("pk", flat=True))):
        messages.warning(request, "Nobody was chosen. Tick the people to change first.")
        return redirect(back)
    chosen, shown = digest(str(ids)), request.POST.get("chosen")
    form = BulkChangeForm(request.POST if shown else None)
    if shown and shown != chosen:
        form.is_valid()
        form.add_error(None, "Nothing was changed, because these are no longer the same people.")
    elif counts := submit_form(
        form,
        lambda change: [change_access_of_each(person_ids=ids, change=change, actor=request.user)],
    ):
        messages.success(
            request, f"The access of {counts[0]:,} of {len(ids):,} people has changed."
        )
        return redirect(back)
    context = {
        "form": form,
        "people": people[:_MOST_NAMED],
        "count": len(ids),
        "chosen": chosen,
        "is_everyone": is_everyone,
        "back": back,
    }
    return render(request, "people/change_many.html", context)
