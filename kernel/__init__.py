"""The one way in which this project compiles a function.

Importing Numba takes longer than scoring a match, so it is imported only to compile. A kernel is
compiled when it is first called with arguments of some types, and its machine code is kept in the
cache under a key that covers everything that went into it (``keys.py``). Later runs link that code
straight into the process (``linking.py``). If an entry is missing, damaged or cannot be written,
the kernel is compiled again (``compiling.py``), so the cache can only ever cost time.
"""

import logging
import os
import pickle
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, update_wrapper
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from ..storage import cache_folder, read_cached, write_cached
from .keys import cache_key, type_of

Function = TypeVar("Function", bound=Callable[..., Any])

# In a kernel, ``int`` keeps a narrow field narrow, and each width would compile its callees again.
wide = cast(Callable[[Any], int], np.int64)

_PLAIN_PYTHON = os.environ.get("NUMBA_DISABLE_JIT", "0") != "0"
_FOLDER = cache_folder() / "kernels"
_loading = threading.RLock()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, with all its arguments and by position.

    It may not allocate arrays, and so pays for no reference counts. Kernels check no bounds
    unless ``NUMBA_BOUNDSCHECK=1``, and are plain Python under ``NUMBA_DISABLE_JIT=1``.
    """
    return _wrapped(function, _nrt=False)


def allocating_kernel(function: Function) -> Function:
    """A kernel for long jobs: it may create arrays and releases the GIL, but is slower to load."""
    return _wrapped(function, nogil=True)


def inner(function: Function) -> Function:
    """Compile a function that only kernels call, and that allocates no array."""
    return _wrapped(function, _nrt=False, no_cpython_wrapper=True)


def inlined(function: Function) -> Function:
    """An ``inner`` function that nearly every action calls, and that is copied into its callers.

    That makes it quicker to run, and slower to compile.
    """
    return _wrapped(function, _nrt=False, no_cpython_wrapper=True, forceinline=True)


def direct(function: Function, *example: Any) -> Function:
    """A kernel without its look-up of argument types, which costs more than one action's work.

    Nothing is checked: every caller must always pass exactly the types of ``example``.
    """
    return cast(Function, function.entry(example)) if isinstance(function, Kernel) else function


@cache
def _announce() -> None:
    logging.getLogger(__name__).info("Compiling a part of the engine for its first use.")


def _wrapped(function: Function, **options: bool) -> Function:
    return function if _PLAIN_PYTHON else cast(Function, Kernel(function, options))


class Kernel:
    """A function, and its machine code for each combination of argument types met so far."""

    def __init__(self, function: Callable[..., Any], options: dict[str, bool]) -> None:
        update_wrapper(self, function)
        self.function, self.options = function, options
        self._entries: dict[object, Callable[..., Any]] = {}

    def __call__(self, *args: Any) -> Any:
        return self.entry(args)(*args)

    def __reduce__(self) -> str:
        return self.function.__qualname__  # pickled by name, as a function is

    def entry(self, args: tuple[Any, ...]) -> Callable[..., Any]:
        types = tuple(map(type_of, args))
        if not (entry := self._entries.get(types)):
            with _loading:
                entry = self._entries[types] = self._entries.get(types) or self._load(args, types)
        return entry

    @cached_property
    def dispatcher(self) -> Any:
        from .compiling import dispatcher_of

        return dispatcher_of(self.function, self.options)

    @cached_property
    def _callee(self) -> Any:
        """For other kernels, which need no code that takes Python's arguments."""
        from .compiling import dispatcher_of

        return dispatcher_of(self.function, self.options | {"no_cpython_wrapper": True})

    @property
    def _numba_type_(self) -> Any:
        """What Numba asks for when it meets this in another kernel."""
        return self._callee._numba_type_

    def _load(self, args: tuple[Any, ...], types: object) -> Callable[..., Any]:
        if self.options.get("no_cpython_wrapper"):
            raise TypeError(f"only a kernel can call {self.function.__qualname__}")
        key = cache_key(self.function, types)
        path = _FOLDER / f"{key}.kernel"
        if key and (entry := self._stored(path)):
            return entry
        _announce()
        from .compiling import compile_for

        entry, code = compile_for(self.dispatcher, args)
        if key and code:
            write_cached(path, pickle.dumps(code))
        return entry

    def _stored(self, path: Path) -> Callable[..., Any] | None:
        if stored := read_cached(path):
            with suppress(Exception):  # whatever keeps an entry from loading, it is made again
                return pickle.loads(stored).link(self.function)
        return None
