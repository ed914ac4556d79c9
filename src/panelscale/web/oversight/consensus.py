"""The pages on which disagreements are settled."""

from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_http_methods, require_safe

from panelscale.errors import InputError
from panelscale.store.models import Assignment, Link, View
from panelscale.store.protocol.schema import Question
from panelscale.store.rating.consensus import disagreements, settle
from panelscale.store.study import Study
from panelscale.web.access import for_organiser
from panelscale.web.organiser.pages import go_to, home_of, render_page
from panelscale.web.pictures import describe_stored


@for_organiser
@require_safe
def queue(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    questions = []
    for number, question in enumerate(study.protocol().asked):
        if question.resolve:
            verdicts = disagreements(study, question)
            waiting = [verdict for verdict in verdicts if verdict.is_open]
            questions.append(
                {"number": number, "question": question, "verdicts": verdicts, "open": waiting}
            )
    return render_page(request, study, link, "oversight/consensus.html", {"questions": questions})


@for_organiser
@require_http_methods(["GET", "HEAD", "POST"])
def case(request: HttpRequest, study: Study, link: Link, number: int, case: int) -> HttpResponse:
    question = dict(enumerate(study.protocol().asked)).get(number)
    if question is None or question.resolve != "consensus":
        raise Http404
    verdicts = disagreements(study, question)
    place = next((place for place, each in enumerate(verdicts) if each.case == case), None)
    if place is None:
        raise Http404
    others = [each for each in verdicts[place + 1 :] + verdicts[:place] if each.is_open]
    following = f"consensus/{number}/{others[0].case}" if others else "consensus"
    verdict = verdicts[place]
    if request.method == "POST":
        value = request.POST.get("value", "")
        try:
            settle(study, question.name, case, value)
        except InputError as error:
            return go_to(request, link, "consensus", problem=str(error))
        return go_to(request, link, following, f"{verdict.code} is settled as {value}.")
    asked = Assignment.objects.filter(
        question=question.name, rater__excluded=False, reading=1
    ).count()
    context = {
        "question": question,
        "verdict": verdict,
        "views": [
            describe_stored(0, view, f"{home_of(link)}pictures/{view.pk}")
            for view in sorted(View.objects.filter(case=case), key=lambda view: view.rank)
            if view.is_shown_under(question.condition)
        ],
        "choices": _choices(question),
        "asked": asked,
        "awaited": asked > len(verdict.given) + len(verdict.unable),
        "others": len(others),
        "following": following,
    }
    return render_page(request, study, link, "oversight/settle.html", context)


def _choices(question: Question) -> list[tuple[str, str | None]]:
    descriptions = {grade.grade: grade.description for grade in question.scale}
    return [(value, descriptions.get(value)) for value in question.answers]
