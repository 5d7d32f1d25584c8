"""The one way in which this project compiles a function."""

import hashlib
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import config, event

from .storage import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

# Every file whose code or constants can end up inside a kernel.
_SOURCES = ("kernel.py", "adapters/**/*.py", "models/*.py", "engine/features/*.py")


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code between runs.

    Kernels release the GIL, check no bounds unless ``NUMBA_BOUNDSCHECK=1``, and run as plain
    Python under ``NUMBA_DISABLE_JIT=1``.
    """
    settings = cast(Any, config)
    outer, settings.CACHE_DIR = settings.CACHE_DIR, _cache_folder()
    try:
        compiler = numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
        return cast(Function, compiler(function))
    finally:
        settings.CACHE_DIR = outer


def inner(function: Function) -> Function:
    """Compile a function that only kernels call and that allocates no array.

    Without a Python wrapper and reference counts, it compiles and runs faster.
    """
    compiler = numba.njit(
        error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False
    )
    return cast(Function, compiler(function))


@cache
def _cache_folder() -> str:
    """A folder per state of the sources.

    Numba alone would serve stale code after an edit to a callee or constant in another file, or
    after a change to bounds checking.
    """
    root = Path(__file__).parent
    digest = hashlib.sha256(repr(cast(Any, config).BOUNDSCHECK).encode())
    for pattern in _SOURCES:
        for source in sorted(root.glob(pattern)):
            digest.update(source.read_bytes())
    return str(cache_folder() / "kernels" / digest.hexdigest()[:16])


class _Announcer(event.Listener):
    """Explains the wait of a first run, once."""

    announced = False

    def on_start(self, event: Any) -> None:
        if not self.announced and event.data["dispatcher"].__module__.startswith(__package__):
            self.announced = True
            logging.getLogger(__name__).info("Compiling the engine; later runs skip this step.")

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
