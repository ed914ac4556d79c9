"""The protocol's pages: a template to start from, the study's own keys, and each question."""

from contextlib import AbstractContextManager
from functools import partial

import tomlkit
from django.http import Http404, HttpRequest, HttpResponse
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_http_methods, require_safe

from panelscale.errors import InputError
from panelscale.store.cases.pictures import mirror_left_sides, wrongly_turned
from panelscale.store.models import Case, Link, Phase, ProtocolVersion
from panelscale.store.protocol.reading import parse_protocol, template_text
from panelscale.store.protocol.revising import (
    FIXED_IN_QUESTION,
    FIXED_IN_STUDY,
    Outdated,
    fill,
    revising,
    revision,
)
from panelscale.store.protocol.schema import Question
from panelscale.store.study import Study
from panelscale.web.access import for_organiser
from panelscale.web.jobs import runner
from panelscale.web.organiser import forms
from panelscale.web.organiser.pages import action, go_to, render_page

TEMPLATES = {
    "pairs": ("Paired comparisons", "Raters see two cases and pick the more severe."),
    "grades": ("Grades", "Raters put each case on a scale from none to severe."),
    "knee": (
        "Knee osteoarthritis",
        "After Pedersen and others (2021): severity by pairs, 17 features, and two gradings.",
    ),
    "hip": (
        "Femoral neck fractures",
        "After Baldwin, Bernstein and Wainer (2009): Garden grades with hidden repeats.",
    ),
    "ct": ("X-ray against CT", "Raters classify from the plain films, and weeks later with CT."),
    "training": (
        "Before and after training",
        "Raters grade the same cases before and after a course.",
    ),
}
_ROUNDS = ("conditions", "order", "wait_days", "second_round")
form_page = require_http_methods(["GET", "HEAD", "POST"])


def _revising(request: HttpRequest, study: Study) -> AbstractContextManager[tomlkit.TOMLDocument]:
    reason = " ".join(request.POST.get("reason", "").replace("\0", "").split())
    return revising(study, request.POST.get("revision", ""), reason)


def _is_draft(study: Study) -> bool:
    return study.state().phase == Phase.DRAFT


@for_organiser
@require_safe
def page(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    asked = list(enumerate(study.protocol().asked))
    context = {
        "revision": revision(study),
        "templates": TEMPLATES,
        "kinds": forms.KINDS,
        "questions": [
            (each, forms.KINDS[each.kind], [(at, it) for at, it in asked if it.number == number])
            for number, each in enumerate(study.protocol().questions)
        ],
        "has_cases": Case.objects.filter(excluded=False).exists(),
        "amendments": ProtocolVersion.objects.exclude(reason="").order_by("pk"),
    }
    return render_page(request, study, link, "organiser/questions.html", context)


@action("questions")
def use_template(request: HttpRequest, study: Study, link: Link) -> str:
    if (name := request.POST.get("template", "")) not in TEMPLATES or not _is_draft(study):
        raise InputError("Choose one of the templates, before the study opens.")
    template = tomlkit.parse(template_text(name))
    with _revising(request, study) as document:
        now = study.protocol()
        keys = {
            key: template.get(key)
            for key in ("title", "instructions", "seed", *_ROUNDS, "question")
        }
        # What the organiser wrote stays; what an earlier template brought goes.
        stock = [parse_protocol(template_text(each)) for each in (*TEMPLATES, "blank")]
        for key in ("title", "instructions", "seed"):
            if getattr(now, key) not in [getattr(each, key) for each in stock]:
                del keys[key]
        if template.get("mirror_left"):
            keys["mirror_left"] = True
        document.pop("question", None)
        fill(document, keys)
    _mirror_as_needed(study)
    mirroring = " Left sides are mirrored; that is set under Edit title, instructions and rounds."
    done = "Here are the template's questions. Change them to suit your study."
    return done + mirroring * study.protocol().mirror_left


def _mirror_as_needed(study: Study) -> None:
    if wrongly_turned(study.protocol()):
        # If a job on the pictures is running, that one ends by mirroring.
        runner.start(study, runner.PICTURES, partial(mirror_left_sides, study))


@action("questions")
def arrange(request: HttpRequest, study: Study, link: Link) -> str:
    """Move one question up, or remove those ticked."""
    with _revising(request, study) as document:
        tables = list(document.get("question", []))
        places = [str(place) for place in range(len(tables))]
        if (moved := request.POST.get("up")) in places[1:]:
            tables.insert(int(moved) - 1, tables.pop(int(moved)))
            done = f"Moved {tables[int(moved) - 1]['name']} up."
        elif ticked := set(request.POST.getlist("ticked")) & set(places):
            tables = [each for place, each in enumerate(tables) if str(place) not in ticked]
            done = f"Removed {len(ticked)} question{pluralize(len(ticked))}."
        else:
            raise InputError("Tick the questions that you want to remove.")
        del document["question"]
        if tables:
            document["question"] = tables
    return done


@for_organiser
@form_page
def about(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    fixed = () if _is_draft(study) else FIXED_IN_STUDY
    form = forms.StudyForm(request.POST or None, study.protocol().model_dump(), fixed)
    conditions = [each.model_dump(exclude_none=True) for each in study.protocol().conditions]
    if form.is_bound:
        conditions = forms.read_conditions(request.POST)
    if form.is_valid():
        try:
            with _revising(request, study) as document:
                fill(document, form.keys() | {"conditions": forms.write_rows(conditions) or None})
        except InputError as error:
            _refuse(form, error)
        else:
            _mirror_as_needed(study)
            return go_to(request, link, "questions", "Saved.")
    return _show_form(
        request,
        study,
        link,
        "organiser/about.html",
        form,
        conditions=conditions + [{}] * max(2 - len(conditions), 0) * (not fixed),
    )


@for_organiser
@form_page
def add(request: HttpRequest, study: Study, link: Link, kind: str) -> HttpResponse:
    if kind not in forms.KINDS:
        raise Http404
    return _question_page(request, study, link, forms.new_question(kind), None)


@for_organiser
@form_page
def edit(request: HttpRequest, study: Study, link: Link, number: int) -> HttpResponse:
    if request.POST.get("revision", revision(study)) == revision(study):
        return _question_page(request, study, link, find_question(study, number), number)
    # The form is an old one, and its question may since have moved, or gone.
    was = request.POST.get("was"), request.POST.get("kind", "")
    for place, question in enumerate(study.protocol().questions):
        if (question.name, question.kind) == was:
            return _question_page(request, study, link, question, place)
    if was[1] not in forms.KINDS:
        raise Http404
    return _question_page(request, study, link, forms.new_question(was[1]), None)


def find_question(study: Study, number: int) -> Question:
    questions = study.protocol().questions
    if number >= len(questions):
        raise Http404
    return questions[number]


def _question_page(
    request: HttpRequest, study: Study, link: Link, question: Question, number: int | None
) -> HttpResponse:
    frozen = number is not None and not _is_draft(study)
    form = forms.QUESTION_FORMS[question.kind](
        request.POST or None, dict(question), FIXED_IN_QUESTION if frozen else ()
    )
    form.offer(study.protocol().condition_names)
    scale = [grade.model_dump(exclude_none=True) for grade in question.scale]
    if form.is_bound:
        scale = forms.read_scale(request.POST)
    if form.is_valid():
        keys = {"kind": question.kind} | form.keys()
        if question.kind in ("grade", "category"):
            keys["scale"] = forms.write_rows(scale)
        try:
            with _revising(request, study) as document:
                if number is None:
                    filled = {key: value for key, value in keys.items() if value is not None}
                    document.setdefault("question", tomlkit.aot()).append(filled)
                else:
                    fill(document["question"][number], keys)
            return go_to(request, link, "questions", "Saved.")
        except InputError as error:
            _refuse(form, error)
    pictures = Case.objects.filter(views__picture__gt="").distinct().order_by("code")
    context = {
        "question": question,
        "kind": forms.KINDS[question.kind],
        "address": f"new/{question.kind}" if number is None else number,
        "frozen": frozen,
        "scale": scale + [{}] * max(4 - len(scale), 0) * (not frozen),
        "codes": pictures.values_list("code", flat=True),
    }
    return _show_form(request, study, link, "organiser/question.html", form, **context)


def _refuse(form: forms.KeysForm, error: InputError) -> None:
    if isinstance(error, Outdated):
        again = "What you typed is below. Press Save again to put it in place of what is there now."
        form.add_error(None, f"Not saved. {error} {again}")
    else:
        form.add_error(None, forms.in_form_words(str(error)))


def _show_form(
    request: HttpRequest,
    study: Study,
    link: Link,
    template: str,
    form: forms.KeysForm,
    **context: object,
) -> HttpResponse:
    context |= {
        "form": form,
        "revision": revision(study),
        "reason": request.POST.get("reason", ""),
    }
    if form.errors:
        faults = "\n".join(map(str, form.non_field_errors()))
        context["problem"] = faults or "Not saved: see the marks below."
    return render_page(request, study, link, template, context, 400 if form.errors else 200)
