"""How every numba kernel is compiled and called."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered and fused, so that loops vectorise. NaN and Inf keep their meaning.
OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "nsz", "arcp"},
}


def kernel(function: Function) -> Function:
    """Compile on first call, and keep the result on disk if any cache folder is writable."""
    try:
        return cast(Function, numba.njit(cache=True, **OPTIONS)(function))
    except RuntimeError:
        return cast(Function, numba.njit(**OPTIONS)(function))


def bind(function: Any, *state: object, then: tuple[object, ...] = ()) -> Callable[..., Any]:
    """A kernel, compiled now, with its first arguments fixed. `then` has an example of each of the rest.

    Calls skip numba's look-up of types, which costs more than most kernels do when caches are cold.
    So nothing checks them: arrays must be C-contiguous, and of their example's type.
    """
    types = tuple(numba.typeof(argument) for argument in (*state, *then))
    if types not in function.overloads:
        function.compile(types)
    return partial(function.overloads[types].entry_point, *state)
