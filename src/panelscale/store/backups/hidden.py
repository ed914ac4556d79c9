"""What the organiser has masked, excluded, removed or revoked. A restore undoes none of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Self

from django.db.models import Max

from panelscale.errors import list_some
from panelscale.store.cases.curating import RECORDED_AS, remove_views
from panelscale.store.cases.grouping import all_views
from panelscale.store.cases.key import write_key
from panelscale.store.cases.pictures import has_picture
from panelscale.store.models import AuditEntry, Case, Link, Phase, State, View
from panelscale.store.study import audit

# What an edit changes in a view.
_EDITED = ("picture", "display", "mirrored", "checked")


def _list(names: list[str]) -> str:
    """In full, as the organiser has to act on each."""
    return list_some(dict.fromkeys(names), len(names))


@dataclass(frozen=True)
class Hidden:
    """As of the study in `origin`, which may be later than the backup or earlier."""

    origin: Path
    views: dict[str, View]  # by fingerprint
    revoked: set[str]
    last_removal: datetime | None
    last_edit: str

    @classmethod
    def read(cls, origin: Path) -> Self:
        removals = AuditEntry.objects.filter(action=RECORDED_AS["remove"])
        return cls(
            origin,
            {view.fingerprint: view for view in all_views()},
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
        removed = [view for view in all_views() if view.fingerprint not in self.views]
        if removed and State.objects.get().phase == Phase.DRAFT:
            codes = sorted({view.case.code for view in removed})
            remove_views(removed)
            audit(RECORDED_AS["remove"], ", ".join(codes))
            write_key(unpacked)
            yield f"These cases stay removed: {_list(codes)}."

    def _keep_edits(self, unpacked: Path) -> Iterator[str]:
        withheld, unedited = [], []
        for view in all_views():
            other = self.views.get(view.fingerprint, view)
            row, case = View.objects.filter(pk=view.pk), Case.objects.filter(pk=view.case_id)
            if other.picture != view.picture and has_picture(self.origin, other):
                edited = {name: getattr(other, name) for name in _EDITED}
                side = {"side": other.case.side, "side_by_hand": other.case.side_by_hand}
                if other.picture > view.picture:  # stems sort by time
                    row.update(**edited)
                    case.update(**side)
                elif not has_picture(unpacked, view):
                    row.update(**edited | {"checked": False})
                    case.update(**side, excluded=True)
                    unedited.append(view.case.code)
            # Often for what it shows of the patient.
            if other.case.excluded and not view.case.excluded:
                case.update(excluded=True)
                withheld.append(view.case.code)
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
