"""Reading pickles of plain data and numeric arrays without running anything that they name.

Not even NumPy's own rebuilders are called: given a forged dtype, they treat bytes as pointers.
"""

import io
import pickle
from collections import OrderedDict
from typing import Any

import numpy as np


class _Dtype:
    def __init__(self, code: str, *flags: Any) -> None:
        self.dtype = np.dtype(str(code))
        if self.dtype.kind not in "biufU":
            raise pickle.UnpicklingError(f"it holds an array of {self.dtype}, not of numbers")

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array:
    """Stands where an array was; `np.asarray` gives the array."""

    def __init__(self, *placeholders: Any) -> None:
        self._values = np.empty(0)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, dtype, fortran, data = state
        self._values = _from_buffer(data, dtype, shape, "F" if fortran else "C")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self._values, dtype, copy=copy)

    def __int__(self) -> int:
        return int(self._values.item())


def _from_buffer(data: bytes, dtype: _Dtype, shape: Any, order: Any) -> np.ndarray:
    return np.frombuffer(data, dtype.dtype).reshape(shape, order=order)


def _scalar(dtype: _Dtype, data: bytes) -> Any:
    return np.frombuffer(data, dtype.dtype).item()


_NUMPY: dict[str, Any] = {
    "dtype": _Dtype,
    "ndarray": _Array,
    "_reconstruct": _Array,
    "_frombuffer": _from_buffer,
    "scalar": _scalar,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if module.partition(".")[0] == "numpy" and name in _NUMPY:
            # A fresh wrapper, as a pickle can set attributes on whatever it is handed.
            return lambda *arguments: _NUMPY[name](*arguments)
        raise pickle.UnpicklingError(f"it asks to run {module}.{name}, which is refused")


def loads(data: bytes) -> Any:
    return _Unpickler(io.BytesIO(data)).load()
