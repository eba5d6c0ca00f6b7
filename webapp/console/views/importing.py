"""The page that previews an import of people, and applies it."""

from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from webapp.accounts.roles import Right
from webapp.console.permissions import StaffRequest, requires
from webapp.core.errors import Refusal
from webapp.people.access import Access
from webapp.people.importing.applying import apply_import
from webapp.people.importing.options import DateOrder, Field, ImportOptions, ImportSerializer
from webapp.people.importing.plan import ImportPlan, ImportRow, plan_import
from webapp.people.models import ConsentText
from webapp.people.validity import spell_limit

_ROWS_SHOWN, _MOST_ROWS_SHOWN = 100, 2000


@requires(Right.ADMINISTER)
def import_file(request: StaffRequest) -> HttpResponse:
    """Preview an import, or apply it if it would still do what the preview showed.

    The browser sends the file again to confirm, so that no list of names waits on the server.
    """
    if request.method != "POST":
        return render(request, "people/import.html", {"date_orders": DateOrder.choices})
    given = {name: value for name, value in request.POST.items() if value}
    if not (form := ImportSerializer(data=given | request.FILES.dict())).is_valid():
        raise Refusal("invalid", "Choose a file that is not empty.")
    content, options = form.validated_data["content"], form.validated_data["options"]
    plan = plan_import(
        content=content, options=replace(options, allow_renames=False, allow_wider_access=False)
    )
    previewed = request.POST.get("once")
    is_answered = all(getattr(options, each.option, None) is True for each in plan.questions)
    if previewed == plan.digest and is_answered and not plan.refused_rows:
        plan.questions = []
        apply_import(plan=plan, actor=request.user)
        messages.success(request, f"Added {plan.added:,} people and changed {plan.changed:,}.")
        if left := plan.changed_meanwhile:
            text = f"{len(left):,} were changed by someone else meanwhile, and so were left out"
            messages.warning(request, f"{text}: {', '.join(left[:10])}. Import the file again.")
        return HttpResponseClientRedirect(reverse("people"))
    context = _preview(plan, options) | {
        "file_name": request.FILES["file"],
        "is_outdated": previewed not in (None, plan.digest),
    }
    return render(request, "people/import_preview.html", context)


def _preview(plan: ImportPlan, options: ImportOptions) -> dict[str, Any]:
    called_out = [*plan.renamed, *plan.widened, *plan.missing, *plan.consents_withheld]
    rows = plan.refused_rows or list(
        {id(row): row for row in (*called_out, *plan.changes, *plan.rows)}.values()
    )
    shown = rows[: min(_ROWS_SHOWN + len(called_out), _MOST_ROWS_SHOWN)]
    confirmations = [each for each in plan.questions if each.option.startswith("allow_")]
    found = plan.sheet.heading_of
    has_cards = Field.CARD_NUMBER in found
    return {
        "plan": plan,
        "options": options,
        "asked": [question.option for question in plan.questions],
        "confirmations": confirmations,
        "open_questions": [each for each in plan.questions if each not in confirmations],
        "columns": [(each, options.columns.get(each), found.get(each)) for each in Field],
        "consent_texts": ConsentText.objects.all(),
        "has_cards": has_cards,
        "rows": [(row, _old_beside_new(row, has_cards)) for row in shown],
        "total": len(rows),
    }


def _old_beside_new(row: ImportRow, has_cards: bool) -> list[tuple[str, str]]:
    def spelt(name: str, access: Access) -> list[str]:
        limits = map(spell_limit, (access.valid_from, access.valid_until))
        return [
            name,
            ", ".join(sorted(access.groups)),
            *limits,
            "Yes" if access.is_suspended else "No",
        ]

    new = spelt(row.name, row.access)
    old = spelt(row.old.person.name, row.old.access) if row.old else new
    cards = [(row.old_card_number, row.card_number)] if has_cards else []
    return [*zip(old, new, strict=True), *cards]
