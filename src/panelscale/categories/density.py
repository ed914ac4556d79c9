"""The posterior of the model for categories. `families/categorical.py` has the likelihood.

    d_jz = softplus(x_jz),    x_jz ~ N(a_j + e_z, σ_x),    a_j ~ N(A, σ_a),    e_z ~ N(0, σ_e)
    b_jk ~ N(0, σ_b)
    Q_zk ∝ share_k^ω exp(C_zk),    C_zk = C_kz ~ N(κ kinship_zk, σ_C)
    z_i ~ π,    π ~ Dirichlet(1.5);    a case is hard with the chance expit(H)

Without hard cases of its own in each category, a rare one would become a bin for them all. The
softplus keeps raters from being worse than chance, where an exponential would make one infallible.

Two look-alikes could swap their names and fit as well. So the prior has a factor (1 + r_zk⁴)⁻²,
where r_zk is the odds that the average rater calls a case of z by the name k rather than z.
"""

import math
from typing import NamedTuple

import numpy as np

from panelscale.data import Floats, Indices
from panelscale.families import categorical
from panelscale.inference import hierarchy
from panelscale.inference.model import Kernels
from panelscale.inference.parameters import Store, write_kept
from panelscale.numerics.jit import lean_kernel
from panelscale.numerics.normal import exp_negative

CONCENTRATION = 1.5


class Terms(NamedTuple):
    store: Store
    tree: hierarchy.Hierarchy
    answers: categorical.Answers
    # Coordinates: π is g / Σ g, and these are log g.
    log_mass: slice
    # Values. Those of raters are laid out as (category, rater).
    prevalence: slice
    panel: int
    ease: slice
    pull: int
    hard: int
    confusion: slice
    skill: slice
    bias: slice
    log_share: Floats
    # By two categories: their place in `confusion`.
    pair: Indices
    # Q transposed, by state, and the derivatives in its logarithm.
    lures: Floats
    # Room for (K − 1) exp(−d), the same blurred, and exp(b), of all raters.
    of_all: Floats
    # Room for two vectors by category, and two by state.
    of_one: Floats
    by_state: Floats


@lean_kernel
def place(terms: Terms, position: Floats) -> float:
    """Fill in the values, and return Σ g."""
    terms.store.d_values.fill(0.0)
    hierarchy.place(terms.tree, position, terms.store)
    log_mass, prevalence, mass = position[terms.log_mass], terms.store.values[terms.prevalence], 0.0
    for z in range(len(log_mass)):
        prevalence[z] = exp_negative(-log_mass[z])
        mass += prevalence[z]
    for z in range(len(log_mass)):
        prevalence[z] /= mass
    return mass


@lean_kernel
def _blur(odds: float) -> float:
    """To the power `BLUR`, but quickly."""
    return math.sqrt(math.sqrt(odds))


@lean_kernel
def _place_lures(terms: Terms) -> None:
    values, lures, size = terms.store.values, terms.lures[0], len(terms.log_share)
    confusion, total = values[terms.confusion], terms.of_one[0]
    total.fill(0.0)
    for k in range(size):
        for z in range(size):
            lures[k, z] = confusion[terms.pair[k, z]] + values[terms.pull] * terms.log_share[k]
    flat = lures.reshape(lures.size)
    for n in range(len(flat)):
        flat[n] = exp_negative(-flat[n])
    for k in range(size):
        lures[k, k] = 0.0
        for z in range(size):
            total[z] += lures[k, z]
    for k in range(size):
        for z in range(size):
            lures[k, z] /= total[z]
            lures[k, size + z] = _blur(lures[k, z])
    terms.lures[1].fill(0.0)


@lean_kernel
def _keep_names(terms: Terms, with_value: bool) -> float:
    """The logarithm of the factors (1 + r⁴)⁻². Adds to the derivatives in log Q, A and e."""
    values, d_values, size = terms.store.values, terms.store.d_values, len(terms.log_share)
    lures, d_log, total = terms.lures[0], terms.lures[1], 0.0
    erring, d_erring, ease = terms.of_one[0], terms.of_one[1], values[terms.ease]
    for z in range(size):
        erring[z], d_erring[z] = (size - 1) / (1 + exp_negative(-values[terms.panel] - ease[z])), 0
    for k in range(size):
        for z in range(size):
            power = (erring[z] * lures[k, z]) ** 4
            d_log[k, z] -= 8 * power / (1 + power)
            d_erring[z] -= 8 * power / (1 + power)
            total -= 2 * math.log1p(power) if with_value else 0.0
    for z in range(size):
        d_skill = -d_erring[z] * (1 - erring[z] / (size - 1))
        d_values[terms.panel] += d_skill
        d_values[terms.ease.start + z] += d_skill
    return total


@lean_kernel
def _undo_lures(terms: Terms) -> None:
    lures, d_log, size = terms.lures[0], terms.lures[1], len(terms.log_share)
    d_confusion, total, d_pull = terms.store.d_values[terms.confusion], terms.of_one[0], 0.0
    total.fill(0.0)
    for k in range(size):
        for z in range(size):
            d_log[k, z] += categorical.BLUR * d_log[k, size + z]
        d_log[k, k] = 0.0
        for z in range(size):
            total[z] += d_log[k, z]
    for k in range(size):
        for z in range(size):
            d_score = d_log[k, z] - total[z] * lures[k, z]
            d_confusion[terms.pair[k, z]] += d_score
            d_pull += d_score * terms.log_share[k]
    terms.store.d_values[terms.pull] = d_pull


@lean_kernel
def density(terms: Terms, position: Floats, gradient: Floats, with_value: bool) -> float:
    mass, store, answers = place(terms, position), terms.store, terms.answers
    skill, bias = store.values[terms.skill], store.values[terms.bias]
    erring, blurred, liking = terms.of_all[0], terms.of_all[1], terms.of_all[2]
    one, other, size = terms.of_one[0], terms.of_one[1], len(terms.log_share)
    raters, by_state, members = len(bias) // size, terms.by_state[0], terms.by_state[1]

    _place_lures(terms)
    for n in range(len(bias)):
        erring[n], liking[n] = (size - 1) / (1 + exp_negative(-skill[n])), exp_negative(-bias[n])
    for n in range(len(bias)):
        blurred[n] = _blur(erring[n])
    for j in range(raters):
        for k in range(size):
            n = k * raters + j
            by_state[k], by_state[size + k], other[k] = erring[n], blurred[n], liking[n]
        categorical.fill_chances(answers, j, by_state, other, terms.lures[0])

    prevalence, d_log_mass = store.values[terms.prevalence], gradient[terms.log_mass]
    hard = 1 / (1 + exp_negative(store.values[terms.hard]))
    for z in range(size):
        by_state[z], by_state[size + z] = (1 - hard) * prevalence[z], hard * prevalence[z]
    total = categorical.log_prob(answers, by_state, members, with_value)
    for z in range(size):
        d_log_mass[z] = members[z] + members[size + z]
        store.d_values[terms.hard] += members[size + z] - hard * d_log_mass[z]

    d_skill, d_bias = store.d_values[terms.skill], store.d_values[terms.bias]
    for j in range(raters):
        categorical.undo_chances(answers, j, one, other, terms.lures[1])
        for k in range(size):
            n = k * raters + j
            d_skill[n], d_bias[n] = one[k] * (1 - erring[n] / (size - 1)), other[k]
    total += _keep_names(terms, with_value) if size > 2 else 0.0
    _undo_lures(terms)

    # Nothing depends on Σ g. Its density is chosen to make the g independent, given the categories.
    cases, log_mass = 0.0, position[terms.log_mass]
    for z in range(size):
        cases += d_log_mass[z]
        d_log_mass[z] += CONCENTRATION - mass * prevalence[z]
        total += CONCENTRATION * log_mass[z]
    total += cases * math.log(mass) - mass if with_value else 0.0
    return total + hierarchy.log_prior(terms.tree, position, gradient, store, with_value)


@lean_kernel
def write(terms: Terms, position: Floats, random: np.random.Generator, outputs: Floats) -> None:
    place(terms, position)
    # The likelihood does not depend on the level of C, so that need not mix.
    confusion, level = terms.store.values[terms.confusion], 0.0
    for n in range(len(confusion)):
        level += confusion[n] / len(confusion)
    for n in range(len(confusion)):
        confusion[n] -= level
    write_kept(terms.store, outputs)


KERNELS = Kernels(density, write)
