"""`panelscale study`: collect judgements in the browser."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Parameter

from panelscale.errors import InputError
from panelscale.progress import say

if TYPE_CHECKING:
    from panelscale.store.study import Study

study = App(name="study", help="Collect judgements in the browser.")

Folder = Annotated[Path, Parameter(name="DIR", help="The study's folder.")]
Flag = Annotated[bool, Parameter(negative=())]


def _open(folder: Path) -> AbstractContextManager["Study"]:
    from panelscale.store.study import open_study

    return open_study(folder)


def _warn(opened: "Study") -> None:
    from panelscale.store.protocol.phases import warnings_about

    _say_each("Note", warnings_about(opened))


def _say_each(label: str, lines: Iterable[str]) -> None:
    for line in lines:
        say(f"{label}: {line}")


@study.command(sort_key=1)
def init(
    folder: Folder,
    /,
    *,
    template: Literal["knee", "hip", "pairs", "grades", "ct", "training"] = "pairs",
) -> None:
    """Start a study: write DIR/study.toml, for you to edit.

    Args:
        template: The design to start from.
    """
    from panelscale.store.protocol.reading import start_study

    print(f"Wrote {start_study(folder, template)}. Edit it, then import your pictures.")


@study.command(name="import", sort_key=2)
def import_(
    folder: Folder, source: Path, /, *, cases: Path | None = None, join: Flag = False
) -> None:
    """Add pictures or texts. Safe to interrupt and repeat.

    Args:
        source: A folder or zip of pictures or of .txt files, or a table by itself.
        cases: A table with the columns file and case, and any others, such as side, view,
            condition, patient and truth.
        join: Make one case of the pictures of each DICOM study, unless the table names them.
    """
    from panelscale.store.cases.curating import settle_proposed_views
    from panelscale.store.cases.importing import import_cases

    with _open(folder) as opened:
        report = import_cases(opened, source, cases)
        for name, reason in report.skipped:
            print(f"Skipped {name if name.isprintable() else repr(name)}: {reason}.")
        _say_each("Note", report.notes)
        if not report.added + report.already_there + report.described:
            raise InputError(f"Nothing in {source} could be imported.")
        print(
            f"Imported {report.added:,}; already in the study {report.already_there:,}; "
            f"skipped {len(report.skipped):,}."
        )
        if report.added != report.cases or report.described:
            print(f"{report.headline}.")
        if join:
            print(f"Cases made by joining views: {settle_proposed_views(opened, True):,}.")
        _warn(opened)


@study.command(name="open", sort_key=3)
def open_(folder: Folder, /, *, images_checked: Flag = False) -> None:
    """Freeze the protocol and the cases, and let raters begin.

    Args:
        images_checked: State that no picture shows a name or a side marker, and sides are right.
    """
    from panelscale.store.protocol.phases import Unchecked, open_to_raters

    with _open(folder) as opened:
        try:
            open_to_raters(opened, images_checked)
        except Unchecked as error:
            raise InputError(f"{error} If it was done elsewhere, give --images-checked.") from None
        print("The study is open. Invite raters, and serve it.")
        _warn(opened)


@study.command(sort_key=4)
def invite(
    folder: Folder, /, *names: str, group: str | None = None, experience: float | None = None
) -> None:
    """Print a private link for each rater. Inviting a rater again replaces their link.

    Args:
        names: The raters' names, as they will appear in the results.
        group: Their group, which the report compares with others. They get its questions too.
        experience: Their years of experience.
    """
    from panelscale.store.rating import people

    if not names:
        raise InputError("Name at least one rater: panelscale study invite DIR NAME...")
    with _open(folder) as opened:
        for invitation in people.invite(opened, names, group, experience=experience):
            print(f"{invitation.name}\t{invitation.link}")
            if invitation.replaces:
                say(f"Note: the earlier link of {invitation.name} no longer works.")
        _warn(opened)


@study.command(sort_key=5)
def serve(folder: Folder, /, *, host: str = "127.0.0.1", port: int = 8000) -> None:
    """Serve the study until Ctrl-C, and print the organiser's link. A new DIR starts a study.

    Args:
        host: The address to listen on. Any but this computer's own needs HTTPS in front.
        port: The port to listen on; 0 takes a free one.
    """
    from panelscale.store.protocol.reading import start_study
    from panelscale.store.rating.people import link_address, organiser_secret
    from panelscale.web.server import listen

    if not any(folder.glob("[!.]*")):
        start_study(folder, "blank")
        say(f"Started a new study in {folder}. The organiser's link leads through the steps.")
    with _open(folder) as opened:
        server = listen(opened, host, port)
        print(f"Organiser's link: {link_address(server.url, organiser_secret(opened))}", flush=True)
        if server.url != (in_links := opened.written_protocol().public_url):
            say(
                f"Note: links from `study invite` lead to {in_links}. For links that lead here, "
                f'put public_url = "{server.url}" at the top of study.toml.'
            )
        _warn(opened)
        say("Serving. Press Ctrl-C to stop.")
        server.run()


@study.command(sort_key=6)
def link(folder: Folder, /) -> None:
    """Print the organiser's link, for a server that runs in the background."""
    from panelscale.store.rating.people import link_address, organiser_secret

    with _open(folder) as opened:
        print(link_address(opened.written_protocol().public_url, organiser_secret(opened)))


@study.command(sort_key=7)
def status(folder: Folder, /) -> None:
    """Show how far each rater has come."""
    from panelscale.data.wording import count_of
    from panelscale.store.rating.status import read_status

    with _open(folder) as opened:
        now = read_status(opened)
        sizes = f"{count_of(now.cases, 'case')}, {count_of(len(now.raters), 'rater')}"
        print(f"{now.title}: {now.phase}, {sizes}")
        for rater in now.raters:
            group = f" ({rater.group})" if rater.group else ""
            print(f"{rater.name}{group}{'' if rater.has_link else ', link revoked'}")
            for question, answered, planned in rater.questions:
                print(f"  {question}: {answered:,} of {planned:,}")
            if rater.returns:
                print(f"  Their next round begins at {rater.returns:%Y-%m-%d %H:%M} UTC.")
        _warn(opened)


@study.command(sort_key=8)
def revoke(folder: Folder, /, *names: str, organiser: Flag = False) -> None:
    """End links at once. Answers already given stay.

    Args:
        names: The raters whose links end.
        organiser: End the organiser's link; serve then prints a new one.
    """
    from panelscale.store.rating import people

    if not (names or organiser):
        raise InputError("Name the raters whose links are to end, or give --organiser.")
    with _open(folder) as opened:
        people.revoke(opened, names)
        if organiser:
            people.revoke_organiser(opened)
    print("Revoked.")


@study.command(sort_key=9)
def close(folder: Folder, /) -> None:
    """Take no more answers."""
    from panelscale.store.protocol import phases

    with _open(folder) as opened:
        phases.close(opened)
    print("The study is closed.")


@study.command(sort_key=10)
def export(folder: Folder, /, *, out: Path) -> None:
    """Write every stored answer, the cases and the audit log as CSV files.

    Args:
        out: The folder to write them to.
    """
    from panelscale.store.results.export import write_exports

    with _open(folder) as opened:
        for name, rows in write_exports(opened, out).items():
            print(f"{out / name}: {rows:,} rows")


@study.command(sort_key=11)
def backup(folder: Folder, /, out: Path | None = None) -> None:
    """Write the whole study, pictures included, to one zip file. Raters can carry on meanwhile.

    Args:
        out: A new file, or a folder to put it in. By default it goes beside DIR.
    """
    from panelscale.store.backups.saving import save_backup

    with _open(folder) as opened:
        print(save_backup(opened, out or opened.folder.parent))


@study.command(sort_key=12)
def restore(folder: Folder, /, backup: Path | None = None) -> None:
    """Restore a backup into a new DIR, or over the same study, whose records are then kept.

    Args:
        backup: A file from `study backup`, or one of the automatic backups in a study's folder.
    """
    from panelscale.store.backups import restoring
    from panelscale.store.backups.saving import automatic_backups

    if backup is None:
        latest = "".join(f"\n  {path}" for path in automatic_backups(folder)[:5])
        raise InputError(
            "Name the backup: panelscale study restore DIR BACKUP"
            + (latest and f"\nThe latest automatic backups (times in UTC):{latest}")
        )
    restored = restoring.restore(folder, backup)
    print(f"Restored {restored.cases:,} cases and {restored.answers:,} answers into {folder}.")
    _say_each("Note", restored.notes)
