"""Sampling a model until its diagnostics pass."""

import os
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral

import numpy as np

from panelscale.data import Floats
from panelscale.errors import InputError
from panelscale.inference.chains import Chains
from panelscale.inference.diagnostics import Diagnostics, diagnose_draws
from panelscale.inference.model import Model
from panelscale.progress import track

WARMUP = 400
# Each further round of warm-up takes smaller steps.
ACCEPTANCES = (0.8, 0.92, 0.98)
MOST_ROUNDS = 6
# Numbers kept in memory, at 8 bytes each.
MOST_VALUES = 250_000_000


def sample(
    model: Model,
    chains: int = 4,
    warmup: int | None = None,
    draws: int | None = None,
    seed: int = 0,
) -> tuple[Floats, Diagnostics]:
    """Draws of the model's outputs, as (chain, draw, output).

    `warmup` and `draws` are per chain and used exactly if given. Left open, warm-up is repeated
    with smaller steps after divergences, and draws are doubled until there are enough.
    """
    for name, value, least in (
        ("chains", chains, 1),
        ("warmup", warmup, 0),
        ("draws", draws, 4),
        ("seed", seed, 0),
    ):
        if value is not None and not (isinstance(value, Integral) and int(value) >= least):
            raise InputError(f"`{name}` must be a whole number of at least {least}, not {value!r}.")
    # Small models are so quick that they can have less Monte Carlo error for free.
    length = draws or max(250, (10_000 if model.cost < 2_000 else 4_000) // chains)
    if chains * length * model.outputs > MOST_VALUES:
        raise InputError(
            f"{chains * length:,} draws of {model.outputs:,} quantities are more than the "
            f"{MOST_VALUES:,} numbers that are kept in memory. Use fewer cases or draws."
        )

    with ThreadPoolExecutor(min(chains, os.cpu_count() or 1)) as threads:
        running = Chains(model, chains, seed, threads)
        acceptances, warmed, more_warmup = (
            list(ACCEPTANCES),
            0,
            WARMUP if warmup is None else warmup,
        )
        kept, divergences = None, 0
        for _ in range(MOST_ROUNDS):
            with track("Sampling", chains * (more_warmup + length)) as report:
                if more_warmup:
                    running.warm_up(more_warmup, acceptances.pop(0), report)
                    warmed, kept, divergences = warmed + more_warmup, None, 0
                new, diverged = running.draw(length, report)
            kept = new if kept is None else np.concatenate([kept, new], axis=1)
            divergences += diverged
            rhat, bulk, tail = diagnose_draws(kept)
            diagnostics = Diagnostics(
                float(np.nan_to_num(rhat, nan=np.inf, posinf=np.inf).max()),
                float(bulk.min()),
                float(tail.min()),
                divergences,
                chains,
                warmed,
                kept.shape[1],
            )
            if diagnostics.converged:
                break
            if diagnostics.diverged and warmup is None and acceptances:
                more_warmup = WARMUP
            elif draws is None and not diagnostics.diverged and 2 * kept.size <= MOST_VALUES:
                more_warmup, length = 0, kept.shape[1]
            else:
                break
    assert kept is not None
    return kept, diagnostics
