"""An admin's pages for people's cards and PINs."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from webapp.accounts.roles import Right
from webapp.console.forms.cards import CardForm, PinForm
from webapp.console.pages import post_data, refusal_as_message, submit_form
from webapp.console.permissions import StaffRequest, requires
from webapp.people import cards, pins
from webapp.people.models import Person


@requires(Right.ADMINISTER)
def edit_card(request: StaffRequest, person_id: UUID) -> HttpResponse:
    def save(card_number: str, is_wrist_exempt: bool) -> None:
        cards.change_card(person=person, card_number=card_number, actor=request.user)
        cards.change_exemption(person=person, is_wrist_exempt=is_wrist_exempt, actor=request.user)

    person = get_object_or_404(Person, pk=person_id)
    if submit_form(form := CardForm(post_data(request), row=person), save):
        return redirect(person)
    context = {"form": form, "title": f"Card of {person.name_and_id}"}
    return render(request, "people/edit.html", context)


@sensitive_post_parameters()
@requires(Right.ADMINISTER)
def set_pin(request: StaffRequest, person_id: UUID) -> HttpResponse:
    person = get_object_or_404(Person, pk=person_id)
    form = PinForm(post_data(request))
    if submit_form(form, pins.change_pin, person=person, actor=request.user):
        messages.success(request, "The new PIN is set.")
        return redirect(person)
    context = {"form": form, "title": f"New PIN of {person.name_and_id}"}
    return render(request, "people/edit.html", context)


@require_POST
@requires(Right.ADMINISTER)
def remove_pin(request: StaffRequest, person_id: UUID) -> HttpResponse:
    person = get_object_or_404(Person, pk=person_id)
    with refusal_as_message(request):
        pins.change_pin(person=person, pin=None, actor=request.user)
    return redirect(person)
