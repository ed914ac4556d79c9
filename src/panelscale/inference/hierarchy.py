"""A normal hierarchy: fixed and random effects, nested or crossed, as one term.

Each node is normal about a weighted sum of earlier nodes, and its kind says with which SD:

    x_k ~ N(m_k, σ_kind),    m_k = mean_k + Σ_l link_kl x_l,    σ ~ HalfNormal(scale), or fixed

The sampler moves z_k, the node's deviation from where its parents and a guess at the data would
put it (partial non-centring: Papaspiliopoulos and others 2007). With p = 1/σ² and i the data's
information about the node,

    x = w² (p m + i guess) + w z,    w² = 1 / (p + i)

So neither weak data nor strong make a funnel or a ridge. The guess leaves the posterior unchanged.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import block_array, csr_array

from panelscale.data import Floats, Indices
from panelscale.inference import priors, transforms
from panelscale.inference.parameters import Blocks, Store
from panelscale.numerics.jit import lean_kernel

_DEEPEST = 6


class Nodes(NamedTuple):
    """Parents come before their children. The first kinds have `scales`, and the rest `fixed`."""

    links: csr_array
    mean: Floats
    kind: Indices
    scales: Floats
    fixed: Floats


class Hierarchy(NamedTuple):
    # The links, row by row.
    ends: NDArray[np.uint32]
    parents: NDArray[np.uint32]
    weights: Floats
    kind: NDArray[np.uint32]
    scales: Floats
    # By node: its mean, i, and i × guess; and room for p, w and x − m.
    by_node: Floats
    # By kind: p, and the derivative in it.
    by_kind: Floats
    z_sd: slice
    z: slice
    sd: slice
    x: slice


def nest(columns: csr_array, levels: Sequence[Indices]) -> csr_array:
    """The links of a regression with nested random effects.

    `columns` is (leaf, coefficient). Each level gives every leaf's group, from the coarsest to the
    leaves themselves. The nodes are the coefficients, and then each level's groups. A group's node
    is its effect plus all above it plus its mean of the regression, which the data fix best.
    """
    members = [csr_array((np.ones(len(level)), (level, np.arange(len(level))))) for level in levels]
    averaging = [member / member.sum(axis=1)[:, None] for member in members]
    means = [csr_array(average @ columns) for average in averaging]
    sizes = [columns.shape[1], *(mean.shape[0] for mean in means)]
    grid = [[csr_array((rows, others)) for others in sizes] for rows in sizes]
    grid[1][0] = means[0]
    for depth, (above, own) in enumerate(pairwise(means), 1):
        grid[depth + 1][depth] = parent = averaging[depth] @ members[depth - 1].T
        grid[depth + 1][0] = own - parent @ above
    links = block_array(grid, format="csr")
    links.data[np.abs(links.data) < 1e-12] = 0.0
    links.eliminate_zeros()
    return links


def build(blocks: Blocks, nodes: Nodes, guess: Floats, sds: Floats, direct: Floats) -> Hierarchy:
    """`guess` and `sds` are rough values of the nodes and of the SDs that are learned. `direct` is
    the information that the likelihood has about each node."""
    links, variance = nodes.links, np.r_[sds, nodes.fixed][nodes.kind] ** 2
    information = direct
    for _ in range(_DEEPEST):
        information = direct + links.power(2).T @ (information / (1 + information * variance))
    count = np.bincount(nodes.kind, minlength=len(sds))[: len(sds)]
    z = (guess - nodes.mean - links @ guess) / variance / np.sqrt(1 / variance + information)
    return Hierarchy(
        links.indptr[1:].astype(np.uint32),
        links.indices.astype(np.uint32),
        links.data,
        nodes.kind.astype(np.uint32),
        nodes.scales,
        np.vstack([nodes.mean, information, information * guess, np.zeros((3, len(guess)))]),
        np.vstack([np.r_[sds, nodes.fixed] ** -2.0] * 2),
        blocks.coordinates(transforms.from_positive(sds), 2 * (count + 5) ** -0.5),
        blocks.coordinates(z, 0.7),
        blocks.values(len(sds)),
        blocks.values(len(guess)),
    )


@lean_kernel
def place(tree: Hierarchy, position: Floats, store: Store) -> None:
    by_node, z, x = tree.by_node, position[tree.z], store.values[tree.x]
    mean, information, pull = by_node[0], by_node[1], by_node[2]
    p, w, residual = by_node[3], by_node[4], by_node[5]
    for kind in range(len(tree.scales)):
        sd = transforms.positive(position[tree.z_sd.start + kind]).value
        store.values[tree.sd.start + kind], tree.by_kind[0, kind] = sd, 1 / (sd * sd)
    for k in range(len(x)):
        p[k] = tree.by_kind[0, tree.kind[k]]
    for k in range(len(x)):
        w[k] = 1 / math.sqrt(p[k] + information[k])
    start = np.uint32(0)
    for k in range(len(x)):
        m = mean[k]
        for link in range(start, tree.ends[k]):
            m += tree.weights[link] * x[tree.parents[link]]
        x[k] = w[k] * (w[k] * (p[k] * m + pull[k]) + z[k])
        residual[k], start = x[k] - m, tree.ends[k]


@lean_kernel
def log_prior(
    tree: Hierarchy, position: Floats, gradient: Floats, store: Store, with_value: bool
) -> float:
    """With the log Jacobian. Carries all that has been added to `d_values` back to `gradient`."""
    z, d_z, d_x = position[tree.z], gradient[tree.z], store.d_values[tree.x]
    p, w, residual, d_p = tree.by_node[3], tree.by_node[4], tree.by_node[5], tree.by_kind[1]
    d_p.fill(0.0)
    for back in range(len(z)):
        k = np.uint64(len(z) - 1 - back)
        r, variance = residual[k], w[k] * w[k]
        d_own = d_x[k] - p[k] * r
        d_z[k], d_m = w[k] * d_own, p[k] * (r + variance * d_own)
        d_p[tree.kind[k]] += d_own * variance * (0.5 * w[k] * z[k] - r)
        d_p[tree.kind[k]] += 0.5 * (1 / p[k] - variance - r * r)
        for link in range(tree.ends[k - np.uint64(1)] if k else np.uint32(0), tree.ends[k]):
            d_x[tree.parents[link]] += tree.weights[link] * d_m

    total = 0.0
    for n in range(len(z) if with_value else 0):
        total += 0.5 * (math.log(p[n] * w[n] * w[n]) - p[n] * residual[n] ** 2)
    for kind in range(len(tree.scales)):
        sd = transforms.positive(position[tree.z_sd.start + kind])
        of_sd, d_sd = priors.half_normal(sd.value, tree.scales[kind])
        of_bound, gradient[tree.z_sd.start + kind] = transforms.unbound(
            sd, d_sd - 2 * d_p[kind] / sd.value**3, with_value
        )
        total += of_sd + of_bound
    return total
