"""Problems have different numbers of traces. Those with equally many make a rectangle."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray


def rectangles(sizes: NDArray[Any]) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """The problems of each size, and a row for each: its places in a flat array of all traces."""
    starts = sizes.cumsum() - sizes
    for size in np.unique(sizes[sizes > 0]):
        problems = np.flatnonzero(sizes == size)
        yield problems, starts[problems, None] + np.arange(size)
