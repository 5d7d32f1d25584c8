"""Compiles a kernel with Numba, and takes out its machine code for the cache."""

import pickle
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numba
from numba.core import compiler, config, intrinsics, registry, serialize

from .linking import MachineCode


class NumbaCode(NamedTuple):
    """The machine code of a kernel that needs all of Numba to run, as one that allocates does."""

    content: bytes

    def link(self, function: Callable[..., Any]) -> Callable[..., Any]:
        context: Any = registry.cpu_target.target_context
        context.refresh()
        return compiler.CompileResult._rebuild(context, *pickle.loads(self.content)).entry_point


def dispatcher_of(function: Callable[..., Any], options: dict[str, bool]) -> Any:
    return cast(Any, numba.njit)(error_model="numpy", no_cfunc_wrapper=True, **options)(function)


def compile_for(
    dispatcher: Any, args: tuple[Any, ...]
) -> tuple[Callable[..., Any], MachineCode | NumbaCode | None]:
    """The function to call, and its code if that can be stored."""
    types = tuple(map(numba.typeof, args))
    entry = dispatcher.compile(types)
    result = dispatcher.overloads[types]
    library, description = result.library, result.fndesc
    if library.has_dynamic_globals:  # addresses that hold only in this process
        return entry, None
    module = library._final_module
    imports = [
        symbol.name
        for symbol in (*module.functions, *module.global_variables)
        if symbol.is_declaration and not symbol.name.startswith("llvm.")
    ]
    allocates = dispatcher.targetoptions.get("_nrt", True)
    if allocates or result.environment.consts or cast(Any, config).USING_SVML:
        return entry, NumbaCode(serialize.dumps(result._reduce()))
    names = description.llvm_cpython_wrapper_name, description.env_name
    content = library._get_compiled_object()
    return entry, MachineCode(content, *names, tuple(imports), tuple(intrinsics.INTR_MATH))
