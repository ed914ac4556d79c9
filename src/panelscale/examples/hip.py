"""Twelve surgeons' Garden grades of fifteen hip fractures, five of them shown twice."""

from importlib.resources import files

CREDIT = (
    "The grades are those of Table I in Baldwin, Bernstein and Wainer (2009), Hip psychometrics, "
    "Statistics in Medicine 28:2277–2292: the Garden grades I to IV, written 1 to 4, that 12 "
    "orthopaedic surgeons gave to 15 radiographs, five of which they saw twice."
)


def hip_files() -> dict[str, bytes]:
    return {"hip.csv": files(__package__).joinpath("hip.csv").read_bytes()}
