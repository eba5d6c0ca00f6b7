from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from webapp.accounts.roles import Right
from webapp.console.capturing import image_sources_in, station_choice
from webapp.console.forms.lab import EnrolledForm, EvaluationForm, MatcherForm, TrialForm
from webapp.console.pages import post_data, submit_form
from webapp.console.permissions import StaffRequest, requires
from webapp.core import jobs
from webapp.core.errors import Refusal
from webapp.lab import services
from webapp.lab.models import Evaluation, LabImage, Matcher, Trial


@requires(Right.ADMINISTER)
def compare(request: StaffRequest) -> HttpResponse:
    context = {
        "images": LabImage.objects.defer("image").select_related("person"),
        "form": TrialForm(),
        "enrolled_form": EnrolledForm(),
    }
    return render(request, "lab/compare.html", context)


@requires(Right.ADMINISTER)
def capture(request: StaffRequest) -> HttpResponse:
    if request.method != "POST":
        return render(request, "lab/capture.html", station_choice(request))
    file = next(image_sources_in(request)).read_or_capture()
    image = services.add_capture(file=file, actor=request.user)
    return render(request, "lab/captured.html", {"image": image})


@require_POST
@requires(Right.ADMINISTER)
def add_images(request: StaffRequest) -> HttpResponse:
    for image in LabImage.objects.defer("image"):
        if str(image.pk) in request.POST.get("remove", ""):
            services.remove(row=image, actor=request.user)
    if not (request.FILES or request.POST.get("external_id") or "remove" in request.POST):
        messages.warning(request, "Choose image files, or type the ID of an enrolled person.")
    for file in request.FILES.getlist("images"):
        try:
            services.add_image(file=file.read(), label=str(file.name), actor=request.user)
        except Refusal as refusal:
            messages.warning(request, f"{file.name}: {refusal.message}")
    if request.POST.get("external_id"):
        form = EnrolledForm(request.POST)
        submit_form(form, services.add_enrolled, actor=request.user)
        for error in form.non_field_errors():
            messages.warning(request, str(error))
    return redirect("lab")


@requires(Right.ADMINISTER)
def image(request: StaffRequest, image_id: UUID) -> HttpResponse:
    return services.show_image(image=get_object_or_404(LabImage, pk=image_id), actor=request.user)


@require_POST
@requires(Right.ADMINISTER)
def start_trial(request: StaffRequest) -> HttpResponse:
    if not (form := TrialForm(request.POST)).is_valid():
        if any(form.has_error(field, "invalid_choice") for field in form.fields):
            raise Refusal("gone", "An image or the method has been removed. Reload the page.")
        raise Refusal("invalid", "Mark one image as A and one as B, and choose a method.")
    return _trial(request, services.start_trial(actor=request.user, **form.cleaned_data))


@requires(Right.ADMINISTER)
def trial(request: StaffRequest, trial_id: UUID) -> HttpResponse:
    return _trial(request, get_object_or_404(Trial, pk=trial_id))


def _trial(request: StaffRequest, trial: Trial) -> HttpResponse:
    jobs.wait(trial)
    result = services.read_result(trial=trial, actor=request.user)
    return render(request, "lab/trial.html", {"trial": trial, "result": result})


@requires(Right.ADMINISTER)
def evaluations(request: StaffRequest) -> HttpResponse:
    form = EvaluationForm(post_data(request), request.FILES or None)
    if started := submit_form(form, services.start_evaluation, actor=request.user):
        return redirect(started)
    context = {"form": form, "evaluations": Evaluation.objects.without_files()}
    return render(request, "lab/evaluations.html", context)


@requires(Right.ADMINISTER)
def evaluation(request: StaffRequest, evaluation_id: UUID) -> HttpResponse:
    evaluation = get_object_or_404(Evaluation.objects.without_files(), pk=evaluation_id)
    if request.method == "POST":
        services.remove(row=evaluation, actor=request.user)
        return redirect(evaluation.study or "evaluations")
    return render(request, "lab/evaluation.html", {"evaluation": evaluation})


@requires(Right.ADMINISTER)
def report(request: StaffRequest, evaluation_id: UUID) -> HttpResponse:
    evaluation = get_object_or_404(Evaluation, pk=evaluation_id)
    response = services.show_report(evaluation=evaluation, actor=request.user)
    response["X-Frame-Options"] = "SAMEORIGIN"
    return response


@requires(Right.ADMINISTER)
def matchers(request: StaffRequest) -> HttpResponse:
    form = MatcherForm(post_data(request), request.FILES or None)
    if matcher := submit_form(form, services.add_matcher, actor=request.user):
        messages.success(request, f"{matcher} is now among the methods.")
        return redirect("matchers")
    context = {"form": form, "matchers": Matcher.objects.only("name")}
    return render(request, "lab/matchers.html", context)


@require_POST
@requires(Right.ADMINISTER)
def remove_matcher(request: StaffRequest, name: str) -> HttpResponse:
    services.remove(row=get_object_or_404(Matcher, pk=name), actor=request.user)
    return redirect("matchers")
