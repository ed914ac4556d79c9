"""Sampling a model until its diagnostics pass."""

import os
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral

import numpy as np

from panelscale.data import Floats
from panelscale.errors import InputError, TooLarge
from panelscale.inference.chains import Chains
from panelscale.inference.diagnostics import Diagnostics, diagnose
from panelscale.inference.model import Model
from panelscale.progress import track

WARMUP = 400
# Small models are so quick that they can have less Monte Carlo error for free.
DRAWS, SMALL_MODEL_DRAWS = 4_000, 6_000
# Each further round of warm-up takes smaller steps.
ACCEPTANCES = (0.8, 0.92, 0.98)
MOST_DOUBLINGS = 4
# Divergent paths were already retried with far smaller steps; this many will not go away.
HOPELESS_SHARE = 0.02
# Chains that agree this well are only slow, as where raters hardly ever differ.
_PROMISING_RHAT = 1.05
# Numbers kept in memory, at 8 bytes each. Doubling the draws takes four times their room.
MOST_VALUES = 500_000_000
_FEWEST_DRAWS = 2_000


def sample(
    model: Model,
    chains: int = 4,
    warmup: int | None = None,
    draws: int | None = None,
    seed: int = 0,
) -> tuple[Floats, Diagnostics]:
    """Draws of the model's outputs, as (chain, draw, output).

    `warmup` and `draws` are per chain and used exactly if given. Left open, warm-up is repeated
    with smaller steps after divergences, and the draws are doubled until there are enough.
    """
    _check_settings(chains, warmup, draws, seed)
    length = _choose_length(model, chains, draws)

    with ThreadPoolExecutor(min(chains, os.cpu_count() or 1)) as threads:
        running = Chains(model, chains, seed, threads)
        tuning_length = WARMUP if warmup is None else warmup
        for acceptance in ACCEPTANCES if warmup is None else ACCEPTANCES[:1]:
            with track("Sampling", chains * (tuning_length + length)) as report:
                running.warm_up(tuning_length, acceptance, report)
                kept = running.draw(length, report)
            diagnostics = diagnose(kept, running.divergences, running.warmed)
            hopeless = running.exhausted or diagnostics.divergent_share > HOPELESS_SHARE
            if hopeless or not diagnostics.diverged:
                break

        for _ in range(MOST_DOUBLINGS if draws is None else 0):
            if diagnostics.max_rhat < _PROMISING_RHAT:
                running.renew_allowance()
            hopeless = running.exhausted or diagnostics.diverged
            if diagnostics.converged or hopeless or 4 * kept.size > MOST_VALUES:
                break
            with track("Sampling further", chains * kept.shape[1]) as report:
                kept = np.concatenate([kept, running.draw(kept.shape[1], report)], axis=1)
            diagnostics = diagnose(kept, running.divergences, running.warmed)
    return kept, diagnostics


def _choose_length(model: Model, chains: int, draws: int | None) -> int:
    """A very large model gets as many draws as there is room for."""
    usual = max(250, (SMALL_MODEL_DRAWS if model.cost < 2_000 else DRAWS) // chains)
    least, room = draws or min(usual, _FEWEST_DRAWS // chains), MOST_VALUES // model.outputs
    if chains * least > room:
        share = 100 * room // (chains * least)
        remedy = (
            "Use fewer draws." if draws else f"Analyse a random {share}% of the cases, or fewer."
        )
        raise TooLarge(
            f"{chains * least:,} draws of {model.outputs:,} quantities are more than the "
            f"{MOST_VALUES:,} numbers that are kept in memory. {remedy}"
        )
    return draws or min(usual, room // chains)


def _check_settings(chains: int, warmup: int | None, draws: int | None, seed: int) -> None:
    settings = {"chains": (chains, 1), "seed": (seed, 0)}
    if warmup is not None:
        settings["warmup"] = warmup, 0
    if draws is not None:
        settings["draws"] = draws, 4
    for name, (value, least) in settings.items():
        if not isinstance(value, Integral) or value < least:
            raise InputError(f"`{name}` must be a whole number of at least {least}, not {value!r}.")
