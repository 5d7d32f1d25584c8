"""Names a kernel's machine code by everything that goes into it.

Numba freezes the functions, constants and tables that a kernel uses, from whatever file, and its
own key misses all but the kernel's. So ours covers the source of the kernel's module, of every
module that this imports, however indirectly, and of the tables in an ``assets`` folder beside any
of them. A kernel must use no value that comes from elsewhere.
"""

import hashlib
import os
import re
import sys
import time
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import llvmlite
import numpy as np
from llvmlite import binding

_C_ORDER, _F_ORDER, _ALIGNED, _WRITEABLE = 0x1, 0x2, 0x100, 0x400
# The package imports itself only by relative names. Parsing the files would slow every start.
_IMPORT = re.compile(rb"from (\.+)([\w.]*) import (\([^)]*\)|.*)")
_FOR_TYPES_ONLY = re.compile(rb"\nif TYPE_CHECKING:\r?\n(?:(?: .*)?\r?\n)*")
_NOT_TABLES = (".aoe2record",)
_STARTED = time.time()


def type_of(value: Any) -> object:
    """Tells apart at least the types that Numba does."""
    if isinstance(value, np.ndarray):
        flags = value.flags.num
        order = flags & _C_ORDER or flags & _F_ORDER
        return value.dtype, value.ndim, order | flags & (_ALIGNED | _WRITEABLE)
    if isinstance(value, np.generic):
        return value.dtype
    if isinstance(value, tuple):
        return type(value), *map(type_of, value)
    if isinstance(value, memoryview):
        return value.format, value.ndim, value.readonly, value.c_contiguous
    return type(value)


def cache_key(function: Callable[..., Any], types: object) -> str | None:
    """None if a source has changed while this process ran, which may hold the older one."""
    files = sources(Path(function.__globals__["__file__"]))
    digests = [_digest(file) for file in files]
    if None in digests:
        return None
    name = function.__module__, function.__qualname__
    parts = _machine(), name, _spelled(types), digests
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def sources(module: Path) -> list[Path]:
    """The files on which a module's kernels can depend."""
    found = [module]
    for file in found:
        found += [imported for imported in _imports(file) if imported not in found]
    for folder in dict.fromkeys(file.parent for file in found):
        assets = sorted((folder / "assets").rglob("*"))
        found += [file for file in assets if file.is_file() and file.suffix not in _NOT_TABLES]
    return found


def numba_folder() -> Path:
    spec = find_spec("numba")
    if not spec or not spec.origin:
        raise ModuleNotFoundError("No module named 'numba'")
    return Path(spec.origin).parent


@cache
def _imports(module: Path) -> list[Path]:
    found = []
    for dots, name, members in _IMPORT.findall(_FOR_TYPES_ONLY.sub(b"\n", module.read_bytes())):
        origin = module.parents[len(dots) - 1].joinpath(*name.decode().split("."))
        if origin.is_dir():  # a package, whose members may be modules
            found.append(origin / "__init__.py")
            for member in re.findall(r"\w+", members.decode()):
                found += [origin / f"{member}.py", origin / member / "__init__.py"]
        else:
            found.append(origin.with_suffix(".py"))
    return [file for file in dict.fromkeys(found) if file.is_file()]


@cache
def _digest(file: Path) -> str | None:
    content = file.read_bytes()
    if _STARTED < file.stat().st_mtime <= time.time():
        return None
    return hashlib.sha256(content).hexdigest()


@cache
def _machine() -> str:
    """The processor, and the compiler with its settings."""
    binding.initialize_native_target()
    processor = binding.get_process_triple(), binding.get_host_cpu_name()
    features = binding.get_host_cpu_features().flatten()
    settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
    numba = (numba_folder() / "_version.py").read_bytes()
    versions = sys.version, np.__version__, llvmlite.__version__, numba
    return repr((processor, features, settings, versions))


def _spelled(types: object) -> str:
    """What ``type_of`` gave, in the same words in every process."""
    if isinstance(types, tuple):
        return f"({' '.join(map(_spelled, types))})"
    if isinstance(types, np.dtype):
        return _layout(types)
    return f"{types!r} {getattr(types, '_fields', '')}"


@cache
def _layout(dtype: np.dtype[Any]) -> str:
    """NumPy's own descriptions are slow, or refuse fields that overlap."""
    if dtype.subdtype:
        return f"{dtype.shape}{_layout(dtype.base)}"
    fields = (
        f"{name}@{field[1]}:{_layout(field[0])}" for name, field in (dtype.fields or {}).items()
    )
    return f"{dtype.str} {dtype.isalignedstruct} ({' '.join(fields)})"
