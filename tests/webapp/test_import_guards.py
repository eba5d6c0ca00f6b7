"""An import never changes who someone is, or widens access, unseen."""

from datetime import date, datetime
from pathlib import Path

import pytest
from django.db import OperationalError
from django.utils import timezone

from tests.support.frames import ADA, png
from tests.webapp.conftest import refusal
from tests.webapp.test_import import people, send
from webapp.people.importing import applying
from webapp.people.importing.options import ImportOptions
from webapp.people.importing.plan import plan_import
from webapp.people.models import ErasedId, Group, Person
from webapp.privacy.retention import expire_biometrics

CASES = Path(__file__).parents[1] / "cases/import"


@pytest.fixture
def case(api):
    def send_case(name, **options):
        return send(api, (CASES / name).read_bytes(), **options)

    assert send_case("00-first.csv").json()["added"] == 4
    return send_case


def person(external_id):
    return Person.objects.get(external_id=external_id)


def test_each_doubtful_file_is_refused_with_its_row_and_cause(case):
    before = people()
    for name, causes in {
        "id-case-and-zeros.csv": ["Row 3", "0042 is here"],
        "open-quote.csv": ["Row 2", "quotation mark"],
        "open-quote-in-groups.csv": ["Row 2", "quotation mark"],
        "cut-off.csv": ["Row 3", "cut off"],
        "formula-without-value.xlsx": ["Row 2", "formula with no result"],
        "two-sheets.xlsx": ["Leeds", "`sheet`"],
        "two-digit-years.csv": ["Row 3", "1999 or 2099"],
        "placeholders.csv": ["Row 4", "#N/A", "Row 5: Total is no person"],
        "windows-1250.csv": ["Row 2", "UTF-8"],
        "one-stray-byte.csv": ["Row 2", "UTF-8"],
        "long-number.xlsx": ["Row 2", "Store the IDs as text"],
    }.items():
        answer = case(name)
        assert answer.status_code == 422, name
        assert [cause for cause in causes if cause not in answer.json()["detail"]] == [], name
    assert people() == before


def test_the_files_that_can_be_read_give_the_right_people(api, case):
    assert case("row-numbers.csv").json()["columns"] == {"id": "Emp ID", "name": "Name"}
    assert [person(each).name for each in ("1", "E-100")] == ["Ann Lee", "Carol White"]
    case("name-and-surname.csv")
    assert [person(each).name for each in ("S-1", "S-2")] == ["John Smith", "John Brown"]
    case("two-sheets.xlsx", sheet="leeds")
    assert person("2").is_suspended
    send(api, "ID,Name,Suspended,Valid until\na-3,Cy Orr,yes,\n1,Ann Lee\n")
    assert (person("A-3").is_suspended, person("1").valid_until) == (True, date(2026, 6, 30))
    send(api, "ID,Name,Start date,Groups\n20,Hal Yew,25/03/98,N/A\n21,Lu Pine,,-\n")
    assert person("20").valid_from == date(1998, 3, 25)
    assert list(map(str, Group.objects.all())) == ["Staff"]


def test_a_visitors_hours_are_kept(api, case):
    case("visitor-hours.csv")
    times = [(8, 59), (9, 0), (11, 59), (12, 1)]
    moments = [timezone.make_aware(datetime(2027, 1, 4, *time)) for time in times]
    assert list(map(person("V-1").is_valid_at, moments)) == [False, True, True, False]
    path = f"people/{person('V-1').pk}/"
    assert datetime.fromisoformat(api.read(path)["valid_from"]) == moments[1]
    changed = api.call(
        "patch", path, valid_from="2027-01-03", valid_until="2027-01-04T13:00Z"
    ).json()
    assert changed["valid_from"] == "2027-01-03"
    assert datetime.fromisoformat(changed["valid_until"]) == datetime.fromisoformat(
        "2027-01-04T13:00Z"
    )


@pytest.mark.parametrize(
    ("header", "answer"),
    [("No.,Name,Badge", "Badge"), ("ID,Name,Staff ID", "Staff ID"), ("A,Name,B", "B")],
)
def test_a_doubtful_id_column_is_asked_for(api, header, answer):
    sheet = f"{header}\n1,Ada,X-7\n2,Ben,X-9\n"
    assert "`id_column`" in send(api, sheet).json()["detail"]
    assert send(api, sheet, id_column=answer).json()["added"] == 2
    assert person("X-9").name == "Ben"


def test_renaming_someone_enrolled_or_widening_access_must_be_meant(api, case):
    api.call("post", f"people/{person('1').pk}/consent/")
    api.enrol(person("1").pk, png(ADA, 0))
    assert send(api, "ID,Name\n1,LEE Ann\n2,Rob Ray\n").json()["changed"] == 2
    api.call("patch", f"people/{person('2').pk}/", is_suspended=True, valid_from="2026-01-01")
    renaming = "ID,Name\n1,Carol White\n"
    assert refusal(answer := send(api, renaming)) == (422, "needs_answer")
    assert "LEE Ann (ID 1) to Carol White" in answer.json()["detail"]
    assert send(api, renaming, allow_renames=True).json()["renamed"][0]["old_name"] == "LEE Ann"
    for column, cell in [
        ("Suspended", "no"),
        ("Groups", "Vault"),
        ("Valid until", ""),
        ("Valid from", "2025-01-01"),
    ]:
        widening = f"ID,Name,{column}\n2,Rob Ray,{cell}\n"
        assert "`allow_wider_access`" in send(api, widening).json()["detail"], column
        assert send(api, widening, allow_wider_access=True).json()["changed"] == 1


def test_leavers_are_suspended_and_each_person_is_audited(api, case):
    answer = send(api, "ID,Name,Consent\n1,Ann Lee,yes\na-3,Cy Orr,\n", suspend_missing=True).json()
    assert sorted(row["external_id"] for row in answer["missing"]) == ["0042", "2"]
    assert api.read("people/", access="suspended")["count"] == 2
    events = api.read("audit/", subject=f"person:{person('1').pk}")["results"]
    assert [each["action"] for each in events] == [
        "consent.given",
        "person.access_changed",
        "person.added",
    ]


def test_an_old_file_brings_back_no_consent(api):
    sheet = "ID,Name,Consent\nW-1,Ada,yes\nW-2,Ben,yes\n"
    send(api, sheet)
    api.call("delete", f"people/{person('W-1').pk}/consent/")
    expire_biometrics(person=person("W-2"), actor="test")
    assert len(send(api, sheet.lower()).json()["consents_withheld"]) == 2
    assert [each.has_consented for each in Person.objects.all()] == [False, False]

    first = api.read("consent-texts/")["results"][0]["version"]
    api.call("post", "consent-texts/", text="A new text.")
    sheet = "ID,Name,Consent\n3,Cleo,yes\n"
    assert "`consent_version`" in send(api, sheet).json()["detail"]
    send(api, sheet, consent_version=first)
    assert person("3").consent.text_id == first


def test_ids_that_differ_in_case_alone_are_one_unless_both_were_stored(api, signed_in_as):
    api.add("Ada")
    assert refusal(api.call("post", "people/", external_id="ID-ADA", name="B")) == (
        409,
        "duplicate_id",
    )
    assert api.read("people/", external_id="ID-ADA")["count"] == 1
    (twin := Person()).rename("Twin", "ID-ADA")
    twin.save()
    assert "differ only in letter case" in signed_in_as("admin").get("/people/").text
    assert "could be ID-ADA or id-Ada" in send(api, "ID,Name\nid-ada,Ada\n").json()["detail"]
    assert send(api, "ID,Name\nid-Ada,Ada\nID-ADA,Twin B\n").json()["changed"] == 1
    assert api.call("patch", f"people/{twin.pk}/", name="Twin C").status_code == 200


def test_a_change_made_during_an_import_is_not_undone(api, case):
    content = b"ID,Name,Valid until\n1,Ann Lee,2026-01-01\n2,Bob Ray,2026-01-01\n"
    plan = plan_import(content=content, options=ImportOptions())
    api.call("patch", f"people/{person('1').pk}/", is_suspended=True)
    applying.apply_import(plan=plan, actor="test")
    assert (plan.changed_meanwhile, plan.changed, person("1").is_suspended) == (["1"], 1, True)


def test_a_large_import_takes_turns_and_can_be_finished_after_an_outage(api, monkeypatch):
    sheet = "ID,Name\n" + "".join(f"N{n},New\n" for n in range(250))
    write = applying._write

    def write_until_the_disk_is_full(*arguments):
        if Person.objects.exists():
            raise OperationalError
        write(*arguments)

    with monkeypatch.context() as patched:
        patched.setattr(applying, "_write", write_until_the_disk_is_full)
        assert "Only 100 people were imported" in send(api, sheet).json()["detail"]
    assert send(api, sheet).json()["added"] == 150


def test_a_file_that_may_list_someone_erased_under_the_first_release_is_asked_about(api):
    api.call("delete", f"people/{api.add('Ada')}/")
    assert send(api, "ID,Name,Consent\n1,Ben,yes").status_code == 200
    ErasedId.objects.all().delete()
    old_file = "ID,Name,Consent\nid-Ada,Ada,yes"
    asked = send(api, old_file)
    assert refusal(asked) == (422, "needs_answer")
    assert "erased under release 0.1.0" in asked.json()["detail"]
    assert send(api, old_file, consent_version=0).status_code == 200
    assert not person("id-Ada").has_consented
    version = api.read("consent-texts/")["results"][0]["version"]
    assert send(api, "ID,Name,Consent\n2,Cleo,yes", consent_version=version).status_code == 200
    assert person("2").has_consented
