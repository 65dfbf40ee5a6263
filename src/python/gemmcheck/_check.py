"""Runs `gemmcheck run` on a function, and converts its exit status to an exception."""

import inspect
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from gemmcheck import _transfer
from gemmcheck._program import get_program_path

OptionValue = str | float | os.PathLike[str] | Sequence[str | float] | None

# The keys of a description that have no flag, or whose flag only selects cases.
_DESCRIPTION_KEYS = frozenset(
    ["layout", "transa", "transb", "alpha", "beta", "bias", "activation", "multiples", "options"]
)
# These flags are repeated for each item of a sequence. The others take a comma-separated list.
_REPEATABLE_FLAGS = frozenset(["require", "override", "device", "column"])

_EXIT_FAILED = 1
_EXIT_BAD_INPUT = 2

_MODULE_TEMPLATE = """\
import sys
sys.path[:] = {search_path!r}
from gemmcheck._transfer import load_function
function = load_function({data!r})
gemmcheck_description = {description!r}
"""


class NotCheckedError(AssertionError):
    """The run found no failure, but could not check the function, wholly or in part."""


def _format_values(name: str, value: OptionValue) -> list[str]:
    if isinstance(value, str) or not isinstance(value, Sequence):
        return [str(value)]
    items = [str(item) for item in value]
    return items if name in _REPEATABLE_FLAGS else [",".join(items)]


def _format_flags(options: dict[str, OptionValue]) -> list[str]:
    flags = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            flags.append(flag)
        elif value is not False:
            flags += [f"{flag}={text}" for text in _format_values(name, value)]
    return flags


def _get_function_label(function: Callable[..., Any]) -> str:
    """Returns FILE:NAME, which `--impl python:` accepts if the function is at its module's top."""
    if not inspect.isfunction(function):
        return repr(function)
    return f"{os.path.relpath(function.__code__.co_filename)}:{function.__qualname__}"


def check(function: Callable[..., Any], /, description: str = "", **options: OptionValue) -> str:
    """Runs a tier on `function(a, b)`, and returns the report.

    Each option is a key of a description or a flag of `gemmcheck run`, as in `type="h"`,
    `require="k % 4 == 0"`, `tier="medium"` or `no_strict=True`. `description` has further lines of
    a description.

    Raises:
        AssertionError: A case failed. The message has the shrunk case and the finding.
        NotCheckedError: The function was not checked completely. This is an AssertionError too.
        ValueError: An option is invalid.
        TypeError: The function cannot be pickled.
    """
    __tracebackhide__ = True
    if _transfer.is_loading:  # a worker is importing the script that made this call
        return ""
    options = {name: value for name, value in options.items() if value is not None}
    lines = [getattr(_transfer.find_module(function), "gemmcheck_description", ""), description]
    for name in sorted(_DESCRIPTION_KEYS & options.keys()):
        lines += [f"{name} = {text}" for text in _format_values(name, options.pop(name))]
    source = _MODULE_TEMPLATE.format(
        search_path=[os.path.abspath(directory) for directory in sys.path],
        data=_transfer.dump_function(function),
        description="\n".join(filter(None, lines)),
    )
    with tempfile.TemporaryDirectory(prefix="gemmcheck-") as directory:
        path = Path(directory, "pickled_function.py")
        path.write_text(source, encoding="utf-8")
        location = f"{path}:function"
        result = subprocess.run(
            ["gemmcheck", "run", f"--impl=python:{location}", *_format_flags(options)],
            executable=get_program_path(),
            env=os.environ | {"GEMMCHECK_PYTHON": sys.executable},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            check=False,
        )
    label = _get_function_label(function)
    report = result.stdout.replace(
        shlex.quote(f"python:{location}"), shlex.quote(f"python:{label}")
    ).replace(location, label)
    if result.returncode == _EXIT_FAILED:
        raise AssertionError(f"{label} failed\n{report}")
    if result.returncode == _EXIT_BAD_INPUT:
        raise ValueError(report)
    if result.returncode != 0:
        raise NotCheckedError(f"{label} was not checked (status {result.returncode})\n{report}")
    return report
