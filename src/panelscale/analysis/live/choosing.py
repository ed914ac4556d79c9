"""Choosing the pairs of a running study, from a fit to the answers so far."""

import zlib

from panelscale.analysis.live.monitoring import pair_reliability
from panelscale.comparisons.fit import fit_comparisons
from panelscale.data import Comparisons
from panelscale.design.adaptive import next_pairs
from panelscale.store.models import Phase
from panelscale.store.protocol.schema import Question
from panelscale.store.rating import adaptive
from panelscale.store.rating.answer_table import answer_table, counted_only, to_comparisons
from panelscale.store.rating.items import included_cases
from panelscale.store.results.stamps import Stamp, read_stamp
from panelscale.store.study import Study

# Half a minute's work for the quickest rater.
MOST_AHEAD = 30
# A stopped question resumes this far under its target: not for the noise of the last few answers.
RESUME_MARGIN = 0.02


class Chooser:
    """Call `refresh` again and again. It remembers only what saves it from needless fits."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._stamp: Stamp | None = None
        # By assignment, the last position that had been issued when its pairs were last chosen.
        self._chosen_at: dict[int, int] = {}

    def refresh(self) -> bool:
        """Bring every adaptive question up to date. False if there was nothing to do."""
        before, self._stamp = self._stamp, read_stamp(self.study)
        if before == self._stamp or self._stamp.phase != Phase.OPEN:
            return False
        decided = before is None or before.decisions != self._stamp.decisions
        with self.study.connected():
            protocol = self.study.protocol()
            cases = included_cases()
            for question in protocol.asked:
                if question.pairing == "adaptive" and len(cases) > 1:
                    self._refresh(question, cases, protocol.seed, decided)
        return True

    def _refresh(self, question: Question, cases: dict[str, int], seed: int, decided: bool) -> None:
        ahead = min(max(len(cases) // 2, 9), MOST_AHEAD)
        due = {
            assignment: position
            for assignment, position in adaptive.positions_reached(question).items()
            if position - self._chosen_at.get(assignment, -ahead) >= ahead // 3
        }
        if not (due or decided):
            return
        rows = counted_only(answer_table(self.study, [question.name]))
        pairs = to_comparisons(question, rows, cases) if len(rows) else None
        if not self._stop_or_resume(question, pairs) and due:
            seed = zlib.crc32(f"{seed} {question.name}".encode())
            pending = adaptive.promised_pairs(question, due)
            batch = next_pairs(cases, pairs, ahead * len(due), seed, pending)
            chosen = [
                adaptive.Pair(cases[left], cases[right], pairing)
                for left, right, pairing in batch[list(adaptive.Pair._fields)].to_numpy()
            ]
            adaptive.deal(self.study, chosen, due, ahead, len(cases))
        self._chosen_at |= due

    def _stop_or_resume(self, question: Question, pairs: Comparisons | None) -> bool:
        """Whether the question is now stopped."""
        target = question.stop_at_reliability
        reliability = 0.0
        if target and pairs:
            reliability = pair_reliability(fit_comparisons(pairs)).value or 0.0
        if (stop := adaptive.stop_of(question)) is None:
            if target and pairs and reliability >= target:
                adaptive.stop(self.study, question, reliability, len(pairs))
        elif not target or stop.reliability < target or reliability < target - RESUME_MARGIN:
            adaptive.resume(self.study, question)
        return adaptive.stop_of(question) is not None
