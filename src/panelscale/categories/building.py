"""From answers to the terms of their model, and from its outputs to named draws."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from panelscale.categories.density import CONCENTRATION, KERNELS, Terms
from panelscale.data import Floats, Grades, Indices
from panelscale.data.codes import coarser_levels
from panelscale.data.readings import count_votes, tally
from panelscale.families import categorical
from panelscale.inference import hierarchy
from panelscale.inference.model import Model
from panelscale.inference.parameters import Blocks

# Of the half-normal σ_a, σ_x, σ_b, σ_C and σ_e.
SCALES = np.array([1.0, 0.7, 0.5, 1.0, 0.3])
# With two categories, a and b already set both of a rater's rates of error.
SCALES_FOR_TWO = SCALES * [1, 0.03, 1, 1, 0.03]
# Of the normal A, ω, κ and H.
MEANS, SDS = np.array([2.5, 0.5, 0.5, -2.5]), np.array([1.5, 0.5, 1.0, 1.25])
# Up to this many categories, the sampler learns how the terms of the lures go together.
_MOST_IN_A_BLOCK = 10


@dataclass(frozen=True, eq=False)
class CategoryModel:
    sampled: Model
    blocks: Blocks

    def name(self, outputs: Floats) -> dict[str, Floats]:
        draws = self.blocks.name(outputs)
        # Between two categories, there is one way to err.
        draws.setdefault("confusion", np.zeros((*outputs.shape[:2], 1)))
        draws["hard"] = expit(draws["hard"])
        return draws | {name: np.logaddexp(0, draws[name]) for name in ("precision", "strength")}

    def lures(self, pull: Floats, confusion: Floats) -> Floats:
        """Q, from one draw."""
        terms = self.sampled.terms
        lures = np.exp(confusion[terms.pair] + pull * terms.log_share)
        np.fill_diagonal(lures, 0)
        return lures / lures.sum(axis=1, keepdims=True)


def kinship(grades: Grades) -> Floats:
    """For each two categories, at how many coarser levels their codes are the same."""
    same = (np.equal.outer(level, level) for level in coarser_levels(grades.scale))
    return sum(same, np.zeros((len(grades.scale),) * 2))


def build_model(grades: Grades) -> CategoryModel:
    """For one answer in each cell, on a scale of two or more categories."""
    size, raters = len(grades.scale), len(grades.raters)
    usage = tally(grades.grade, grades.rater, (size, raters))
    share = (usage.sum(axis=1) + 0.5) / (len(grades) + 0.5 * size)
    first, second = np.triu_indices(size, 1)
    pair = np.zeros((size, size), np.int64)
    pair[first, second] = pair[second, first] = np.arange(len(first))

    blocks, members = Blocks(), len(np.unique(grades.case)) * share + CONCENTRATION
    log_mass = blocks.coordinates(np.log(members), members**-0.5)
    # The nodes are A; the categories' e; the raters' a, x and b; and ω, κ, H and the pairs' C.
    counts = np.array([1, size, raters, usage.size, usage.size, 1, 1, 1, len(first)])
    guess, direct = _what_the_data_say(grades, usage, share[first] + share[second])
    nodes = _nodes(counts, kinship(grades)[first, second], SCALES if size > 2 else SCALES_FOR_TWO)
    tree = hierarchy.build(blocks, nodes, np.repeat(guess, counts), 0.5 * nodes.scales, direct)
    ends = (tree.x.start + counts.cumsum()).tolist()
    starts = [tree.x.start, *ends]
    panel, ease, precision, strength, bias, pull, _, hard, confusion = map(slice, starts, ends)

    prevalence, by_rater = blocks.values(size), np.arange(usage.size).reshape(size, raters).T
    blocks.keep("prevalence", prevalence)
    blocks.keep("precision", precision)
    blocks.keep("strength", strength, by_rater)
    blocks.keep("bias", bias, by_rater)
    blocks.keep("pull", pull, 0)
    blocks.keep("hard", hard, 0)
    if size > 2:
        blocks.keep("confusion", confusion)

    answers = categorical.new_answers(grades.case, grades.rater * size + grades.grade, raters, size)
    values = prevalence, panel.start, ease, pull.start, hard.start, confusion, strength, bias
    room = map(np.zeros, [(2, size, 2 * size), (3, usage.size), (2, size), (2, 2 * size)])
    terms = Terms(blocks.store(), tree, answers, log_mass, *values, np.log(share), pair, *room)
    cost = (len(answers.answer) + 3 * usage.size) * size
    grouped = (1, 3 + len(first)) if size <= _MOST_IN_A_BLOCK else (0, 0)
    return CategoryModel(blocks.model(KERNELS, terms, cost, *grouped), blocks)


def _nodes(counts: Indices, kin: Floats, scales: Floats) -> hierarchy.Nodes:
    top, ease, precision, strength, _, pull, of_kin, hard, confusion = np.split(
        np.arange(counts.sum()), counts.cumsum()[:-1]
    )
    families = [(precision, top), (strength, precision), (strength, ease.repeat(len(precision)))]
    families.append((confusion, of_kin))
    child, parent = np.hstack([[own, np.resize(above, len(own))] for own, above in families])
    weight = np.r_[np.ones(len(child) - len(kin)), kin]
    links = csr_array((weight, (child, parent)), (counts.sum(),) * 2)
    links.eliminate_zeros()
    mean = np.zeros(counts.sum())
    mean[np.r_[top, pull, of_kin, hard]] = MEANS
    return hierarchy.Nodes(links, mean, np.repeat([5, 4, 0, 1, 2, 6, 7, 8, 3], counts), scales, SDS)


def _what_the_data_say(grades: Grades, usage: Floats, common: Floats) -> tuple[Floats, Floats]:
    """A guess at each kind of node, and the information about each node, if all raters were alike
    and erred at random. `common` is each pair's share of the answers."""
    size, votes = len(grades.scale), count_votes(grades)
    given = votes.sum(axis=1)
    agreeing = ((votes * (votes - 1)).sum() + 0.5) / (given @ (given - 1) + 1)
    right = 1 / size + math.sqrt(max(agreeing - 1 / size, 0.01) * (1 - 1 / size))
    strength = min(math.log((size - 1) * right / (1 - right)), 6.0)
    # An answer says less where few others show what the case is.
    told = right * (1 - right) * max(1 - 1.8 * np.count_nonzero(given) / len(grades), 0.1) * usage
    pairs = 0.5 * told.sum() * common * (size > 2) / size
    of_raters = np.zeros(len(grades.raters)), 0.5 * told.ravel(), told.ravel()
    guess = np.array([strength, 0, strength, strength, 0, *MEANS[1:], 0])
    return guess, np.concatenate([np.zeros(1 + size), *of_raters, [0, 0, 0], pairs])
