"""Transfers a function to the interpreters of gemmcheck's workers.

The function's module is pickled by value, so that closures and patched globals keep their current
values. A global that cannot be pickled, such as an OpenCL context, is created anew instead: the
worker imports the module, with the device under test as its only one.
"""

import functools
import inspect
import io
import pickle
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import cloudpickle

# Whether this process is a worker that is loading a function.
is_loading = False

_PICKLING_ERRORS = (pickle.PicklingError, AttributeError, TypeError, ValueError)


class _FunctionPickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, module: ModuleType | None) -> None:
        super().__init__(file)
        self._file_path = getattr(module, "__file__", None)
        self._package = getattr(module, "__package__", None)
        variables = vars(module) if module and self._file_path else {}
        self._global_names = {id(value): name for name, value in variables.items()}

    def persistent_id(self, value: object) -> tuple[Any, ...] | None:
        name = self._global_names.get(id(value))
        if name is None or inspect.isfunction(value) or inspect.isclass(value):
            return None
        try:
            cloudpickle.dumps(value)
        except _PICKLING_ERRORS:
            return (self._file_path, self._package, name)
        # A wrapper such as functools.cache's is pickled as a reference to its module.
        return (self._file_path, self._package, name) if hasattr(value, "__wrapped__") else None


@functools.cache
def _run_module(file_path: str, package: str | None) -> dict[str, Any]:
    variables = {"__name__": "gemmcheck_function", "__file__": file_path, "__package__": package}
    with open(file_path, "rb") as file:
        exec(compile(file.read(), file_path, "exec"), variables)
    return variables


class _FunctionUnpickler(pickle.Unpickler):
    def persistent_load(self, key: tuple[Any, ...]) -> Any:
        file_path, package, name = key
        return _run_module(file_path, package)[name]


def find_module(function: Callable[..., Any]) -> ModuleType | None:
    while isinstance(function, functools.partial):
        function = function.func
    return sys.modules.get(getattr(function, "__module__", ""))


def dump_function(function: Callable[..., Any]) -> bytes:
    module = find_module(function)
    needs_registration = (
        module is not None and module.__name__ not in cloudpickle.list_registry_pickle_by_value()
    )
    file = io.BytesIO()
    if needs_registration:
        cloudpickle.register_pickle_by_value(module)
    try:
        _FunctionPickler(file, module).dump(function)
    except _PICKLING_ERRORS as error:
        raise TypeError(
            f"{function!r} cannot be sent to a worker process: {error}. Create OpenCL objects "
            "inside the function, or as globals of its module"
        ) from error
    finally:
        if needs_registration:
            cloudpickle.unregister_pickle_by_value(module)
    return file.getvalue()


def load_function(data: bytes) -> Any:
    global is_loading
    is_loading = True
    try:
        return _FunctionUnpickler(io.BytesIO(data)).load()
    finally:
        is_loading = False
