"""What the organiser follows while a study runs: slow figures, set beside live counts."""

from dataclasses import dataclass

from pydantic import BaseModel

from panelscale.store.protocol.schema import Protocol
from panelscale.store.rating.status import RaterStatus, Status


class Coverage(BaseModel):
    """How many counted answers the cases have."""

    cases: int
    seen: int
    least: int
    median: float
    most: int


class Reliability(BaseModel):
    measure: str = "Reliability"
    value: float | None = None
    interval: tuple[float, float] | None = None
    note: str = ""


class QuestionFigures(BaseModel):
    answers: int
    coverage: Coverage
    reliability: Reliability
    target: float | None
    stopped: bool
    adaptive: int
    # Typical seconds an answer: of all raters, and lately of each by name.
    usual_pace: float | None
    paces: dict[str, float]
    warnings: list[tuple[str, str, str]]  # rater, kind, detail


class Figures(BaseModel):
    questions: dict[str, QuestionFigures] = {}


@dataclass(frozen=True)
class Task:
    question: str
    answered: int
    planned: int
    # None while nobody's pace is known.
    seconds_left: float | None

    @property
    def time_left(self) -> str:
        return describe_duration(self.seconds_left)


@dataclass(frozen=True)
class RaterProgress:
    rater: RaterStatus
    tasks: list[Task]
    warnings: list[tuple[str, str, str]]  # question, kind, detail

    @property
    def total(self) -> Task:
        times = [task.seconds_left for task in self.tasks]
        return Task(
            "",
            sum(task.answered for task in self.tasks),
            sum(task.planned for task in self.tasks),
            None if None in times else sum(filter(None, times)),
        )


def follow_raters(status: Status, protocol: Protocol, figures: Figures) -> list[RaterProgress]:
    def task(rater: str, name: str, answered: int, planned: int) -> Task:
        question = protocol.question(name)
        # A screen takes its time once, however many questions it holds.
        if answered == planned or question is not protocol.screen_of(question)[0]:
            return Task(name, answered, planned, 0)
        known = figures.questions.get(name)
        # For a question that nobody has begun, the rater's pace at another is the best guess.
        elsewhere = (q.paces[rater] for q in figures.questions.values() if rater in q.paces)
        pace = (known and known.paces.get(rater, known.usual_pace)) or next(elsewhere, None)
        lock = question.lock_seconds
        return Task(name, answered, planned, pace and (planned - answered) * max(pace, lock))

    return [
        RaterProgress(
            rater,
            [task(rater.name, *counts) for counts in rater.questions],
            [
                (name, kind, detail)
                for name, question in figures.questions.items()
                for who, kind, detail in question.warnings
                if who == rater.name
            ],
        )
        for rater in status.raters
    ]


def describe_duration(seconds: float | None) -> str:
    if seconds is None:
        return "Not known yet"
    minutes = round(seconds / 60)
    if minutes < 60:
        return f"{minutes} min" if minutes else "Under a minute" if seconds else "None"
    return "{} h {} min".format(*divmod(5 * round(minutes / 5), 60))
