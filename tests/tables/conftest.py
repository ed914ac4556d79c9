import pytest

from panelscale.errors import InputError
from panelscale.tables import read_tables


@pytest.fixture
def save(tmp_path):
    """Write a file, from bytes or from text in which | ends a line."""

    def save(content, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        if isinstance(content, str):
            content = content.replace("|", "\n").encode(encoding)
        path.write_bytes(content)
        return path

    return save


@pytest.fixture
def refusal():
    """The message with which `read_tables` refuses its arguments."""

    def refusal(*sources, **options):
        with pytest.raises(InputError) as caught:
            read_tables(*sources, **options)
        return str(caught.value)

    return refusal
