"""What raters saw of each case, for a reference that shows it again."""

from panelscale.images.encoding import Display
from panelscale.images.views import SavedView
from panelscale.store.cases.grouping import all_views, by_case
from panelscale.store.cases.pictures import picture_path
from panelscale.store.models import View
from panelscale.store.study import Study


def saved_views(study: Study, condition: str) -> dict[str, tuple[SavedView, ...]]:
    """By case, unless it has only ever been one picture."""

    def save(view: View) -> SavedView:
        screen, slices = (picture_path(study, view.picture, form) for form in ("screen", "slices"))
        pixels = (
            screen.read_bytes if view.picture else None,
            slices.read_bytes if view.is_stack else None,
        )
        return SavedView(view.name, view.text, Display(**view.display), *pixels)

    return {
        code: tuple(save(view) for view in views if view.is_shown_under(condition))
        for code, views in by_case(all_views()).items()
        if len(views) > 1 or views[0].is_stack
    }
