"""`panelscale example`."""

from pathlib import Path


def example(name: str | None = None, /, *, out: Path = Path()) -> None:
    """List the examples, or write one here. No file is ever replaced.

    Parameters
    ----------
    name
        hip, knee or wrist.
    out
        The folder to write hip.csv, knee/ or wrist/ into.
    """
    from panelscale.examples import EXAMPLES, write_example

    if name is None:
        for known, about in EXAMPLES.items():
            print(f"{known:6}{about.summary}")
        return
    paths = write_example(name, out)
    print(EXAMPLES[name].credit)
    print("Wrote", ", ".join(map(str, paths)))
    print(f"Next: panelscale analyze {paths[0] if len(paths) == 1 else paths[0].parent}")
