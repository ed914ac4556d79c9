"""What the organiser takes away: the answers, the key to the cases, and a backup."""

import io
import tempfile
import zipfile

from django.http import FileResponse, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.views.decorators.http import require_safe

from panelscale.store.backups.saving import backup_name, write_backup
from panelscale.store.cases.key import format_key
from panelscale.store.layout import CASE_KEY
from panelscale.store.models import AuditEntry, Case, Link
from panelscale.store.results.export import export_tables
from panelscale.store.study import Study
from panelscale.tables import format_csv
from panelscale.web.access import for_organiser
from panelscale.web.organiser.pages import render_page

ENTRIES_SHOWN = 30


@for_organiser
@require_safe
def page(request: HttpRequest, study: Study, link: Link) -> HttpResponse:
    context = {
        "entries": AuditEntry.objects.filter(actor="organiser").order_by("-pk")[:ENTRIES_SHOWN],
        "has_cases": Case.objects.exists(),
    }
    return render_page(request, study, link, "organiser/downloads.html", context)


@for_organiser
@require_safe
def answers(request: HttpRequest, study: Study, link: Link) -> HttpResponseBase:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, table in export_tables(study).items():
            archive.writestr(name, format_csv(table))
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename="answers.zip")


@for_organiser
@require_safe
def case_key(request: HttpRequest, study: Study, link: Link) -> HttpResponseBase:
    return FileResponse(io.BytesIO(format_key()), as_attachment=True, filename=CASE_KEY)


@for_organiser
@require_safe
def backup(request: HttpRequest, study: Study, link: Link) -> HttpResponseBase:
    # It has no name on the disk, and goes when the response closes it.
    file = tempfile.TemporaryFile(dir=study.folder)  # noqa: SIM115
    write_backup(study, file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=backup_name(study))
