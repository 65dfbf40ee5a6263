"""Calls a host function for gemmcheck's worker: python3 -c SOURCE DESCRIPTOR FILE FUNCTION.

Each message on the socket DESCRIPTOR has its length as a prefix. The first is the
PythonFunction of adapter.cpp. A call is then a JSON request and the bytes of each array, and is
answered by a JSON reply and, unless that has an error's summary, the final bytes of each array.
"""

from __future__ import annotations

import ctypes
import faulthandler
import functools
import importlib.util
import inspect
import json
import os
import signal
import struct
import sys
import time
import traceback
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

LENGTH = struct.Struct("N")
PR_SET_PDEATHSIG = 1
SECONDS_PER_COST_UNIT = 1e-9


class Channel:
    def __init__(self, descriptor: int) -> None:
        os.set_inheritable(descriptor, False)
        self._reader = os.fdopen(descriptor, "rb")
        self._writer = os.fdopen(os.dup(descriptor), "wb")

    def receive_bytes(self) -> bytes:
        """Returns no bytes once the worker has disconnected."""
        prefix = self._reader.read(LENGTH.size)
        return self._reader.read(*LENGTH.unpack(prefix)) if prefix else b""

    def send_bytes(self, message: bytes) -> None:
        self._writer.writelines([LENGTH.pack(len(message)), message])
        self._writer.flush()

    def send_json(self, message: dict[str, Any]) -> None:
        self.send_bytes(json.dumps(message, ensure_ascii=False).encode(errors="replace"))


# The structs of clstrict.h.
class Report(ctypes.Structure):
    _fields_ = (
        ("kind", ctypes.c_int),
        ("kind_name", ctypes.c_char_p),
        ("kernel", ctypes.c_char_p),
        ("file", ctypes.c_char_p),
        ("line", ctypes.c_int),
        ("message", ctypes.c_char_p),
    )


CONDITION = struct.Struct("iiqqq")
LOOP = struct.Struct("qqi0q")


class Coverage(ctypes.Structure):
    _fields_ = (
        ("code_digest", ctypes.c_uint64),
        ("sub_group_size", ctypes.c_size_t),
        ("range", ctypes.c_size_t * 6),
        ("cost", ctypes.c_uint64),
        ("conditions", ctypes.c_void_p),
        ("condition_count", ctypes.c_size_t),
        ("loops", ctypes.c_void_p),
        ("loop_count", ctypes.c_size_t),
        ("source_digest", ctypes.c_uint64),
    )


@functools.cache
def get_strict_function(library_path: str, name: str, *argument_types: Any) -> Any:
    get_address = ctypes.CDLL(library_path).clGetExtensionFunctionAddress
    get_address.restype = ctypes.c_void_p
    return ctypes.CFUNCTYPE(None, *argument_types)(get_address(name.encode()))


def drain_records(
    library_path: str, name: str, record_type: Any, convert: Callable[[Any], Any]
) -> list[Any]:
    records: list[Any] = []
    if library_path:
        visitor_type = ctypes.CFUNCTYPE(None, ctypes.POINTER(record_type), ctypes.c_void_p)
        take_records = get_strict_function(library_path, name, visitor_type, ctypes.c_void_p)
        take_records(visitor_type(lambda record, _: records.append(convert(record[0]))), None)
    return records


def convert_report(report: Report) -> dict[str, Any]:
    values = {field[0]: getattr(report, field[0]) for field in Report._fields_}
    return {
        name: value.decode(errors="replace") if isinstance(value, bytes) else value
        for name, value in values.items()
    }


def convert_coverage(coverage: Coverage) -> list[Any]:
    """Returns the JSON form of a LaunchCoverage."""
    conditions = ctypes.string_at(coverage.conditions, coverage.condition_count * CONDITION.size)
    loops = ctypes.string_at(coverage.loops, coverage.loop_count * LOOP.size)
    return [
        coverage.code_digest,
        coverage.sub_group_size,
        list(coverage.range),
        coverage.cost * SECONDS_PER_COST_UNIT,
        [
            (bool(was_false), bool(was_true), *operands)
            for was_false, was_true, *operands in CONDITION.iter_unpack(conditions)
        ],
        [(*counts, bool(flag)) for *counts, flag in LOOP.iter_unpack(loops)],
        coverage.source_digest,
    ]


def describe_exception(error: BaseException) -> dict[str, Any]:
    """The summary groups failures, so it omits the message, which may contain sizes."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [
        frame
        for frame in report.stack
        if frame.filename != "<string>" and not frame.filename.startswith("<frozen importlib")
    ]
    summary = f"the function raised {type(error).__name__}"
    if report.stack:
        summary += f" at {Path(report.stack[-1].filename).name}:{report.stack[-1].lineno}"
    return {"summary": summary, "detail": "".join(report.format()).rstrip()}


def import_file(path: Path) -> ModuleType:
    sys.path[0] = str(path.parent)
    # A file such as random.py must not replace a module that is in use.
    name = path.stem if path.stem not in sys.modules else f"gemmcheck_{path.stem}"
    loader = SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # A .pyc file would hide an edit that keeps the size, within the same second.
    exec(loader.source_to_code(path.read_bytes(), str(path)), vars(module))
    return module


def list_source_files(path: Path) -> list[str]:
    """The imported files below the directory of `path`, except installed packages."""
    files = {vars(module).get("__file__") for module in list(sys.modules.values()) if module}
    return sorted(
        file
        for file in files
        if isinstance(file, str)
        and file.startswith(f"{path.parent}/")
        and "-packages/" not in file.removeprefix(str(path.parent))
        and os.path.isfile(file)
    )


def list_parameter_names(function: Callable[..., Any]) -> list[str]:
    try:
        return list(inspect.signature(function).parameters)[2:]
    except ValueError:  # an extension's function may have no signature
        return []


def make_array(spec: dict[str, Any], data: bytes) -> Any:
    """Returns the array with the logical values of op(X), in the memory order of X."""
    import numpy as np

    dtype = getattr(np, spec["dtype"], None)
    if dtype is None:
        dtype = getattr(importlib.import_module("ml_dtypes"), spec["dtype"])
    array = np.frombuffer(data, dtype).reshape(spec["shape"]).copy()
    return convert_array(spec, array)


def convert_array(spec: dict[str, Any], array: Any) -> Any:
    """Converts X to op(X), or op(X) to X."""
    array = array.conj() if spec["is_conjugated"] else array
    return array.T if spec["is_transposed"] else array


def check_result(result: Any, expected: Any) -> dict[str, Any]:
    """Returns an error's summary and detail, or an empty dictionary."""
    if not isinstance(result, type(expected)):
        kind = "None" if result is None else f"type {type(result).__qualname__}"
        problem, actual = f"{kind}, not a NumPy array", kind
    elif result.shape != expected.shape:
        problem, actual = "an array of the wrong shape", f"shape {result.shape}"
    elif result.dtype != expected.dtype:
        problem, actual = "an array of the wrong dtype", f"dtype {result.dtype}"
    else:
        return {}
    return {
        "summary": f"the function returned {problem}",
        "detail": f"expected shape {expected.shape} and dtype {expected.dtype}, but got {actual}",
    }


def serve_call(
    channel: Channel,
    request: dict[str, Any],
    function: Callable[..., Any],
    parameter_names: list[str],
) -> None:
    specs = {spec["name"]: spec for spec in request["arrays"]}
    arrays = {name: make_array(spec, channel.receive_bytes()) for name, spec in specs.items()}
    # The function receives views, so that assigning to their shapes has no effect here.
    values = {"bias": None} | request["keywords"] | {name: arrays[name].view() for name in arrays}
    for name in ("alpha", "beta"):
        real, imaginary = request[name]
        scalars_by_kind = {"c": complex(real, imaginary), "i": int(real)}
        values[name] = scalars_by_kind.get(arrays["c"].dtype.kind, real)
    keywords = {name: values[name] for name in parameter_names if name in values}
    library_path = request["strict_library"]
    if library_path:
        for name, key in (("budget", "step_budget"), ("schedule", "schedule")):
            get_strict_function(library_path, f"clstrict_set_{name}", ctypes.c_uint64)(request[key])

    start = time.perf_counter()
    try:
        result = function(values["a"], values["b"], **keywords)
    except BaseException as error:  # sys.exit() is a failure too
        reply = describe_exception(error)
    else:
        reply = check_result(result, arrays["c"]) or {"seconds": time.perf_counter() - start}
        arrays["c"] = result
    reply["reports"] = drain_records(library_path, "clstrict_take_reports", Report, convert_report)
    reply["launches"] = drain_records(
        library_path, "clstrict_take_coverage", Coverage, convert_coverage
    )
    channel.send_json(reply)
    if "summary" not in reply:
        for name, spec in specs.items():
            channel.send_bytes(convert_array(spec, arrays[name]).tobytes())


def main() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    faulthandler.enable()
    _, descriptor, file, function_name = sys.argv
    sys.argv[:] = [file]
    channel = Channel(int(descriptor))
    path = Path(file).resolve()
    try:
        importlib.import_module("numpy")
        module = import_file(path)
    except BaseException as error:
        detail = describe_exception(error)["detail"]
        channel.send_json({"setup_error": f"{sys.executable} cannot load {file}:\n{detail}"})
        return
    function = getattr(module, function_name, None)
    if not callable(function):
        channel.send_json({"input_error": f"--impl: {file} has no function '{function_name}'"})
        return
    parameter_names = list_parameter_names(function)
    channel.send_json(
        {
            "description": str(getattr(module, "gemmcheck_description", "")),
            "parameter_names": parameter_names,
            "files": list_source_files(path),
        }
    )
    while request := channel.receive_bytes():
        serve_call(channel, json.loads(request), function, parameter_names)


if __name__ == "__main__":
    main()
