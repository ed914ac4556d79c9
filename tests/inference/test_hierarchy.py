"""The normal hierarchy against the covariance and the density that it stands for."""

import numpy as np
import pytest
from scipy import stats
from scipy.sparse import csr_array

from panelscale.inference import hierarchy
from panelscale.inference.parameters import Blocks

PATIENT = np.array([0, 0, 0, 0, 0, 1, 2, 2])
CASE = np.array([0, 0, 1, 2, 2, 3, 4, 5])
LEVELS = [PATIENT, CASE, np.arange(8)]
COLUMNS = np.column_stack([np.ones(8), np.random.default_rng(0).normal(size=(8, 2))])
KIND = np.repeat([3, 0, 1, 2], [3, 3, 6, 8])


def test_nested_nodes_have_the_covariance_of_the_regression():
    sds = np.array([0.9, 0.5, 0.2, 1.5])
    links = hierarchy.nest(csr_array(COLUMNS), LEVELS).toarray()
    root = np.linalg.inv(np.eye(20) - links)[-8:] * sds[KIND]
    effects = sum(sd**2 * (level[:, None] == level) for sd, level in zip(sds, LEVELS, strict=False))
    assert root @ root.T == pytest.approx(1.5**2 * COLUMNS @ COLUMNS.T + effects)


def test_the_density_is_the_priors_times_the_jacobian_whatever_the_guess():
    rng, links = np.random.default_rng(1), hierarchy.nest(csr_array(COLUMNS), LEVELS)
    nodes = hierarchy.Nodes(
        links, rng.normal(size=20), KIND, np.array([1, 1, 0.5]), np.array([1.5])
    )
    gaps = []
    for _ in range(3):
        blocks = Blocks()
        tree = hierarchy.build(
            blocks, nodes, rng.normal(size=20), rng.random(3), 9 * rng.random(20)
        )
        blocks.keep("x", tree.x)
        store, position = blocks.store(), rng.normal(size=23)

        def values(position, tree=tree, store=store):
            hierarchy.place(tree, position, store)
            return np.r_[store.values[tree.sd], store.values[tree.x]]

        jacobian = [values(position + h) - values(position - h) for h in 1e-6 * np.eye(23)]
        sds, x = np.split(values(position), [3])
        plain = stats.norm.logpdf(x, nodes.mean + links @ x, np.r_[sds, 1.5][KIND]).sum()
        plain += stats.halfnorm.logpdf(sds, scale=nodes.scales).sum()
        plain += np.linalg.slogdet(np.array(jacobian) / 2e-6)[1]
        gaps.append(hierarchy.log_prior(tree, position, np.zeros(23), store, True) - plain)
    assert gaps == pytest.approx([gaps[0]] * 3, abs=1e-5)
