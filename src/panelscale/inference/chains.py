"""Chains that run side by side on threads and share their tuning."""

import threading
from collections.abc import Callable
from concurrent.futures import Executor, wait
from functools import partial
from itertools import pairwise
from typing import Any, cast

import numba
import numpy as np

from panelscale.data import Floats
from panelscale.inference.adaptation import Tuning, adapt_step, first_tuning, learn_tuning
from panelscale.inference.diagnostics import diagnose_draws
from panelscale.inference.model import Density, Model, Write, copy_apart
from panelscale.inference.proposal import State, new_state, transition
from panelscale.numerics.jit import kernel
from panelscale.numerics.meanwhile import meanwhile

# Where, as shares of warm-up, the tuning is renewed. The last stretch settles the step size.
_WINDOWS = (0.0, 0.04, 0.1, 0.2, 0.4, 0.8, 1.0)
_LEAST_WINDOW = 8
# Judgements × transitions between two looks at the progress bar and at Ctrl-C.
_CHUNK_COST, _LONGEST_CHUNK = 1_000_000, 2000
# Gradients that a chain may spend, and that each transition adds. A sound model takes about ten a
# transition. Counting work and not time keeps a hopeless fit both short and repeatable.
_ALLOWANCE, _ALLOWANCE_A_TRANSITION = 500_000, 50


class Chains:
    """Each chain has its own random stream, so draws do not depend on the number of cores."""

    def __init__(self, model: Model, count: int, seed: int, threads: Executor) -> None:
        self.model, self.threads = model, threads
        self.streams = np.random.default_rng(seed).spawn(count)
        self.terms = [copy_apart(model.terms) for _ in range(count)]
        self.states = [
            new_state(model.start + model.spread * stream.uniform(-2, 2, len(model.start)))
            for stream in self.streams
        ]
        self.tuning = first_tuning(model, 0.8)
        self.step_size = 0.1
        # Transitions of warm-up in each chain, and divergences in all chains since.
        self.warmed = self.divergences = 0
        self.allowances = [_ALLOWANCE] * count

        rest = self.states[0], self.step_size, self.tuning, self.streams[0], 0, 0, np.empty((1, 1))
        callbacks = map(numba.types.FunctionType, model.signatures)
        signature = (*callbacks, model.signatures[0].args[0], *map(numba.typeof, rest))
        with meanwhile(partial(_compile_all_but_the_model, signature)):
            self.kernels = model.compile()
        self._advance = compile_advance(signature)

    @property
    def exhausted(self) -> bool:
        return min(self.allowances) <= 0

    def renew_allowance(self) -> None:
        self.allowances = [max(left, _ALLOWANCE) for left in self.allowances]

    def warm_up(self, length: int, acceptance: float, report: Callable[[int], None]) -> None:
        """Tune for `length` transitions, aiming at this share of accepted proposals."""
        self.tuning = self.tuning._replace(target_acceptance=acceptance)
        self.warmed, self.divergences = self.warmed + length, 0
        for start, end in pairwise(round(share * length) for share in _WINDOWS):
            kept = np.empty((len(self.streams), end - start, 2 * len(self.model.start)))
            self._run(kept, True, report)
            if end < length and end - start >= _LEAST_WINDOW:
                positions, gradients = np.split(kept[:, (end - start) // 4 :], 2, axis=2)
                self.tuning = learn_tuning(self.model, positions, gradients, self.tuning)

    def draw(self, length: int, report: Callable[[int], None]) -> Floats:
        """The model's outputs as (chain, draw, output)."""
        kept = np.empty((len(self.streams), length, self.model.outputs))
        self.divergences += self._run(kept, False, report)
        return kept

    def _run(self, kept: Floats, adapting: bool, report: Callable[[int], None]) -> int:
        chunk = min(1 + _CHUNK_COST // self.model.cost, _LONGEST_CHUNK)
        stop = threading.Event()

        def run_chain(chain: int) -> tuple[float, int]:
            step_size, divergences = self.step_size, 0
            for first in range(0, kept.shape[1], chunk):
                if stop.is_set():
                    break
                rows = kept[chain, first : first + chunk]
                allowance = self.allowances[chain]
                step_size, diverged, self.allowances[chain] = self._advance(
                    *self.kernels,
                    self.terms[chain],
                    self.states[chain],
                    step_size,
                    self.tuning,
                    self.streams[chain],
                    first if adapting else -1,
                    allowance + _ALLOWANCE_A_TRANSITION * len(rows) if allowance > 0 else 0,
                    rows,
                )
                divergences += diverged
                report(len(rows))
            return step_size, divergences

        try:
            running = [self.threads.submit(run_chain, chain) for chain in range(len(kept))]
            # Windows delivers Ctrl-C only between waits.
            while wait(running, timeout=0.1).not_done:
                pass
        finally:
            stop.set()
        step_sizes, divergences = zip(*(chain.result() for chain in running), strict=True)
        self.step_size = float(np.median(step_sizes))
        return sum(divergences)


def compile_advance(signature: tuple[Any, ...]) -> Callable[..., tuple[float, int, int]]:
    """Finding the types of a model's arrays at each call would take as long as a short warm-up."""
    return cast(Any, advance).compile(signature)


def _compile_all_but_the_model(signature: tuple[Any, ...]) -> None:
    compile_advance(signature)
    diagnose_draws(np.arange(8.0).reshape(1, 8, 1))


@kernel
def advance(
    log_density: Density,
    write_outputs: Write,
    terms: Any,
    state: State,
    step: float,
    tuning: Tuning,
    random: np.random.Generator,
    adapted: int,
    allowance: int,
    kept: Floats,
) -> tuple[float, int, int]:
    """Make a transition for each row of `kept`. Returns the step size, the divergences, and what
    is left of the `allowance` of gradients.

    In warm-up, `adapted` counts the transitions since the tuning last changed, and a row of
    `kept` takes the position and its gradient. Afterwards it is −1, and a row takes the outputs.
    """
    position, _, gradient = state.current
    adapting, size, divergences = adapted >= 0, len(position), 0
    density = log_density(terms, position, gradient, True)
    for draw in range(len(kept)):
        outcome = transition(
            log_density, terms, state, density, step, tuning, random, adapting, allowance <= 0
        )
        density = outcome.density
        divergences += outcome.diverged
        allowance -= outcome.gradients
        if adapting:
            step = adapt_step(step, outcome.acceptance, tuning, adapted + draw)
            for i in range(size):
                kept[draw, i], kept[draw, size + i] = position[i], gradient[i]
        else:
            write_outputs(terms, position, random, kept[draw])
    return step, divergences, allowance
