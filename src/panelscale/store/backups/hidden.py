"""What the organiser has masked, excluded, removed or revoked. A restore undoes none of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Self

from django.db.models import Max

from panelscale.errors import list_some
from panelscale.store.cases.curating import RECORDED_AS
from panelscale.store.cases.key import write_key
from panelscale.store.cases.pictures import has_picture
from panelscale.store.models import AuditEntry, Case, Link, Phase, State
from panelscale.store.study import audit

# What an edit changes in a case.
_EDITED = ("picture", "side", "side_by_hand", "mirrored", "checked")


def _list(names: list[str]) -> str:
    """In full, as the organiser has to act on each."""
    return list_some(names, len(names))


@dataclass(frozen=True)
class Hidden:
    """As of the study in `origin`, which may be later than the backup or earlier."""

    origin: Path
    cases: dict[str, Case]  # by fingerprint
    revoked: set[str]
    last_removal: datetime | None
    last_edit: str

    @classmethod
    def read(cls, origin: Path) -> Self:
        removals = AuditEntry.objects.filter(action=RECORDED_AS["remove"])
        return cls(
            origin,
            Case.objects.in_bulk(field_name="fingerprint"),
            set(Link.objects.filter(revoked=True).values_list("key", flat=True)),
            removals.aggregate(last=Max("at"))["last"],
            State.objects.get().last_edit,
        )

    def apply(self, unpacked: Path) -> Iterator[str]:
        """Change the connected records, of the backup in `unpacked`, and yield notes on that."""
        yield from self._keep_removals(unpacked)
        yield from self._keep_edits(unpacked)
        yield from self._keep_revocations()

    def _keep_removals(self, unpacked: Path) -> Iterator[str]:
        # Otherwise a case that only the backup has was imported later, not removed.
        if not self.last_removal or AuditEntry.objects.filter(at__gte=self.last_removal).exists():
            return
        removed = [case for case in Case.objects.all() if case.fingerprint not in self.cases]
        if removed and State.objects.get().phase == Phase.DRAFT:
            for case in removed:
                case.delete()
            codes = sorted(case.code for case in removed)
            audit(RECORDED_AS["remove"], ", ".join(codes))
            write_key(unpacked)
            yield f"These cases stay removed: {_list(codes)}."

    def _keep_edits(self, unpacked: Path) -> Iterator[str]:
        withheld, unedited = [], []
        for case in Case.objects.order_by("pk"):
            other = self.cases.get(case.fingerprint, case)
            row = Case.objects.filter(pk=case.pk)
            if other.picture != case.picture and has_picture(self.origin, other.picture):
                edited = {name: getattr(other, name) for name in _EDITED}
                if other.picture > case.picture:  # stems sort by time
                    row.update(**edited)
                elif not has_picture(unpacked, case.picture):
                    row.update(**edited | {"checked": False, "excluded": True})
                    unedited.append(case.code)
            if other.excluded and not case.excluded:  # often for what it shows of the patient
                row.update(excluded=True)
                withheld.append(case.code)
        State.objects.update(last_edit=self.last_edit)
        if withheld:
            yield f"These cases stay excluded: {_list(withheld)}."
        if unedited:
            yield (
                f"The last edits to {_list(unedited)} are lost, so these cases are excluded. "
                "Mask or crop them again, and include them."
            )

    def _keep_revocations(self) -> Iterator[str]:
        ended = [link for link in Link.objects.filter(revoked=False) if link.key in self.revoked]
        Link.objects.filter(pk__in=[link.pk for link in ended]).update(revoked=True)
        if names := [link.rater.name for link in ended if link.rater]:
            yield (
                f"The links of {_list(names)} were ended after this backup, and stay ended. "
                "Invite again those who should go on."
            )
