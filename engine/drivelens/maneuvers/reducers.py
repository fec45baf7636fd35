"""What the paper sets against its autoencoder. Each learns to shorten the windows of one channel."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import eigh
from scipy.sparse.csgraph import laplacian
from sklearn.decomposition import PCA, KernelPCA
from sklearn.neighbors import kneighbors_graph

from drivelens.arrays import Ints
from drivelens.learning.layers import Array
from drivelens.maneuvers.networks import CODE_SIZE

Reduce = Callable[[Array], Array]

KERNEL_WINDOWS = 1000  # kernel PCA's cost grows with the cube of this
NEIGHBOURS = 10
RIDGE = 1e-3  # of the mean variance: filtered windows span far fewer directions than they have samples


def pca(windows: Array, classes: Ints) -> Reduce:
    transform: Reduce = PCA(min(CODE_SIZE, len(windows)), svd_solver="full").fit(windows).transform
    return transform


def kernel_pca(windows: Array, classes: Ints) -> Reduce:
    some = np.random.default_rng(0).permutation(windows)[:KERNEL_WINDOWS].astype(float)
    kernel = KernelPCA(CODE_SIZE, kernel="rbf", gamma=1 / some.var(axis=0).sum(), eigen_solver="dense")
    transform: Reduce = kernel.fit(some).transform
    return transform


def lda(windows: Array, classes: Ints) -> Reduce:
    """Fisher's directions. There can be no more than one fewer than there are classes."""
    kinds, kind_of = np.unique(classes, return_inverse=True)
    within = windows - np.stack([windows[classes == kind].mean(axis=0) for kind in kinds])[kind_of]
    between = windows - within - windows.mean(axis=0)
    return _best_directions(between.T @ between, within.T @ within, len(kinds) - 1)


def lpp(windows: Array, classes: Ints) -> Reduce:
    """Locality preserving projections (He and Niyogi): the directions in which neighbours stay closest."""
    graph = kneighbors_graph(windows, min(NEIGHBOURS, len(windows) - 1))
    differences, degrees = laplacian(graph.maximum(graph.T), return_diag=True)
    centred = windows - windows.mean(axis=0)
    return _best_directions(centred.T @ (degrees[:, None] * centred), centred.T @ (differences @ centred), CODE_SIZE)


def _best_directions(wanted: Array, unwanted: Array, count: int) -> Reduce:
    ridge = RIDGE * np.trace(wanted + unwanted) / len(wanted) * np.eye(len(wanted))
    directions = eigh(wanted.astype(float), unwanted + ridge)[1][:, ::-1][:, :count]
    return lambda windows: windows @ directions * np.sqrt(len(wanted))


REDUCERS = {"PCA": pca, "LDA": lda, "Kernel PCA": kernel_pca, "LPP": lpp}


def reduced(name: str, train: Array, classes: Ints, test: Array) -> list[Array]:
    """Codes for both sets of windows, filled up with zeros to CODE_SIZE. A channel that the logs lack stays zero."""
    codes = [np.zeros((len(windows), CODE_SIZE, windows.shape[2]), np.float32) for windows in (train, test)]
    for channel in np.flatnonzero(np.ptp(train, axis=(0, 1))):
        reduce = REDUCERS[name](train[..., channel], classes)
        for code, windows in zip(codes, (train, test), strict=True):
            short = reduce(windows[..., channel])
            code[:, : short.shape[1], channel] = short
    return codes
