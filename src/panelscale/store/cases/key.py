"""The one file that ties each case's code to the file that it came from."""

from pathlib import Path

import pandas as pd

from panelscale.images.sources import case_ids
from panelscale.store import layout
from panelscale.store.files import write_private
from panelscale.store.models import Case
from panelscale.tables import format_csv


def write_key(folder: Path) -> None:
    rows = Case.objects.order_by("pk").values_list("code", "file", "source")
    key = pd.DataFrame(rows, columns=["case", "file", "source"])
    key.insert(1, "id", key["file"].map(case_ids(key["file"])))
    write_private(folder / layout.CASE_KEY, format_csv(key))
