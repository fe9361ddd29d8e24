"""Getting a program ready to track. Cheap to import."""

import os
import sys
from pathlib import Path


def use_one_thread() -> None:
    """Keep BLAS, OpenMP and OpenCV from starting threads, which would spin between frames and gain nothing."""
    for pool in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[pool] = "1"
    if "numpy" in sys.modules:  # its BLAS has read the environment already
        from threadpoolctl import threadpool_limits

        threadpool_limits(1)
    import cv2

    cv2.setNumThreads(1)


def is_compiled() -> bool:
    """Whether the kernels will load from Numba's cache. If not, `warm_up` takes several seconds."""
    from ocst_ros.kernel import is_cached

    sources = Path(__file__).parent.rglob("*.py")
    return all(is_cached(source) for source in sources if "\n@kernel(" in source.read_text(encoding="utf-8"))


def warm_up() -> None:
    """Compile or load every kernel and run each algorithm once, so that the first real frame is as fast as the rest."""
    from ocst_ros.kernel import fill_cache

    if "ocst_ros.tracker" not in sys.modules and not is_compiled():
        fill_cache("ocst_ros.tracker")

    import numpy as np

    from ocst_ros.settings import SETTINGS
    from ocst_ros.tracker import Tracker

    noise = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    for algorithm in SETTINGS["algorithm"].choices:
        tracker = Tracker(algorithm=algorithm)
        tracker.init(noise, (16, 16, 32, 32))
        tracker.update(noise)
        tracker.update(np.zeros_like(noise))
