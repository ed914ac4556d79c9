"""Folders that OneDrive, Dropbox, iCloud and the like copy elsewhere as they change.

They would send uploads off before any name is masked, and they damage a database that is in use.
"""

import os
import re
from pathlib import Path

from panelscale.errors import InputError

OVERRULE = "PANELSCALE_FOLDER_IS_NOT_SYNCHRONISED"
_SERVICES = {
    "OneDrive": r"OneDrive( ?- ?.+)?",
    "Dropbox": r"(.+ )?Dropbox( \(.+\)|-.+)?",
    "iCloud": r"iCloud ?Drive|Mobile Documents",
    "Google Drive": r"Google ?Drive(-.+)?|My Drive|Shared drives",
    "Nextcloud": r"Nextcloud|ownCloud",
    "a cloud service": r"CloudStorage",
}
_ONEDRIVE_VARIABLES = ("OneDrive", "OneDriveCommercial", "OneDriveConsumer")


def synchronising_service(folder: Path) -> str | None:
    folder, home = folder.resolve(), Path.home().resolve()
    if any(folder.is_relative_to(root) for root in map(os.getenv, _ONEDRIVE_VARIABLES) if root):
        return "OneDrive"
    for place in (folder, *folder.parents):
        for service, pattern in _SERVICES.items():
            if re.fullmatch(pattern, place.name, re.IGNORECASE):
                return service
        # In the home folder, .dropbox is a folder of settings.
        if os.path.isfile(place / ".dropbox") or os.path.isdir(place / ".dropbox.cache"):  # noqa: PTH112, PTH113
            return "Dropbox"
    # A Mac can keep these two in iCloud without moving them.
    for name in ("Desktop", "Documents"):
        in_cloud = home / "Library/Mobile Documents/com~apple~CloudDocs" / name
        if folder.is_relative_to(home / name) and os.path.lexists(in_cloud):
            return "iCloud"
    return None


def require_unsynchronised(folder: Path) -> None:
    """For whatever starts a study, adds pictures to it, or keeps its database in use."""
    if not os.environ.get(OVERRULE) and (service := synchronising_service(folder)):
        raise InputError(
            f"{folder} is synchronised by {service}, which would copy patients' pictures before "
            "they are masked, and can damage the study's database. Keep the study elsewhere, such "
            f"as in {Path.home() / 'studies' / folder.resolve().name}; one that exists can simply "
            f"be moved. If nothing synchronises this folder, set {OVERRULE}=1."
        )
