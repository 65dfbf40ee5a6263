"""gemmcheck.check(), on the PyOpenCL function of docs/examples/kernels.py and on edits of it."""

import functools
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import kernels
import numpy as np
import pyopencl as cl
import pytest

import gemmcheck

ONE_CASE: dict[str, Any] = {"m": 2, "n": 3, "k": 4, "no_strict": True}
SMALL_TIER: dict[str, Any] = {"max_size": 40, "targets": "strict", "fail_fast": True}

module_context = cl.create_some_context(interactive=False)
module_factor = 1


def get_failure_report(function: Any, **options: Any) -> str:
    with pytest.raises(AssertionError) as failure:
        gemmcheck.check(function, **options)
    assert failure.type is AssertionError, failure.value
    return str(failure.value)


def edit_kernel(monkeypatch: pytest.MonkeyPatch, old: str, new: str) -> None:
    assert old in kernels.SOURCE
    monkeypatch.setattr(kernels, "SOURCE", kernels.SOURCE.replace(old, new))


def test_pyopencl_example_passes_on_every_profile() -> None:
    report = gemmcheck.check(kernels.matmul, lean=True)
    assert re.search(r"strict pass: \d+ cases; passed on strict, .*strict:mali", report)
    assert "compiles a program" not in report


def test_dropped_tail_is_shrunk(monkeypatch: pytest.MonkeyPatch) -> None:
    edit_kernel(monkeypatch, "p < k; p += TILE", "p == 0 || p + TILE <= k; p += TILE")
    report = get_failure_report(kernels.matmul, **SMALL_TIER)
    assert re.search(r"--impl python:\S*kernels.py:matmul .*--m 1 --n 1 --k 9 ", report)
    assert "the tail of k is dropped" in report
    gemmcheck.check(kernels.matmul, require="k % 8 == 0", lean=True, targets="strict")


def test_race_is_shrunk(monkeypatch: pytest.MonkeyPatch) -> None:
    edit_kernel(monkeypatch, "barrier(CLK_LOCAL_MEM_FENCE);  // before", "// before")
    report = get_failure_report(kernels.matmul, **SMALL_TIER)
    assert "race in matmul" in report
    assert re.search(r"--device strict .*--m 1 --n 1 --k 9 ", report)


def test_wrong_launch_size_is_shrunk(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(kernels, "round_up", lambda size: max(size // 8, 1) * 8)
    report = get_failure_report(kernels.matmul, **SMALL_TIER)
    assert re.search(r"--m (9 --n 1|1 --n 9) --k 1 ", report)


def test_function_without_a_launch_is_not_checked() -> None:
    with pytest.raises(gemmcheck.NotCheckedError, match="launched no kernel"):
        gemmcheck.check(np.matmul, lean=True, targets="strict")


def test_invalid_option_is_an_error() -> None:
    with pytest.raises(ValueError, match="--require"):
        gemmcheck.check(np.matmul, require="k %")


def test_closures_and_partials_keep_their_values() -> None:
    def make_function(factor: int) -> Any:
        return lambda a, b: factor * (a @ b)

    def scale_product(a: Any, b: Any, factor: int) -> Any:
        return factor * (a @ b)

    for make_scaled in (make_function, lambda x: functools.partial(scale_product, factor=x)):
        assert "1 passed" in gemmcheck.check(make_scaled(1), **ONE_CASE)
        assert "wrong values" in get_failure_report(make_scaled(2), **ONE_CASE)


def test_patched_global_keeps_its_value(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(sys.modules[__name__], "module_factor", 2)
    assert "wrong values" in get_failure_report(lambda a, b: module_factor * (a @ b), **ONE_CASE)


def test_global_context_is_created_on_the_device_under_test() -> None:
    def multiply_on_mali(a: Any, b: Any) -> Any:
        assert "Mali" in module_context.devices[0].name
        return a @ b

    assert "1 passed" in gemmcheck.check(multiply_on_mali, device="strict:mali", **ONE_CASE)


def test_captured_context_is_rejected() -> None:
    queue = cl.CommandQueue(module_context)
    with pytest.raises(TypeError, match="Create OpenCL objects inside the function"):
        gemmcheck.check(lambda a, b: queue)


def test_description_keys_are_options() -> None:
    def multiply_transposed(a: Any, b: Any) -> Any:
        assert a.dtype == np.float16
        assert b.flags.f_contiguous
        return (a.astype(np.float32) @ b).astype(np.float16)

    assert "1 passed" in gemmcheck.check(multiply_transposed, type="h", transb="t", **ONE_CASE)


def test_script_needs_no_main_guard(tmp_path: Path) -> None:
    script = tmp_path / "script.py"
    script.write_text(
        f"import sys; sys.path[:] = {sys.path!r}\n"
        "import gemmcheck, pyopencl\n"
        "context = pyopencl.create_some_context(interactive=False)\n"
        f"print(gemmcheck.check(lambda a, b: context and a @ b, **{ONE_CASE}))\n"
    )
    assert "1 passed" in subprocess.check_output([sys.executable, script], text=True)


def test_shapes_are_limited_if_each_is_compiled() -> None:
    def compile_for_each_k(a: Any, b: Any) -> Any:
        original_source = kernels.SOURCE
        kernels.SOURCE += f"#define K {a.shape[1]}\n"
        try:
            return kernels.matmul(a, b)
        finally:
            kernels.SOURCE = original_source

    report = gemmcheck.check(compile_for_each_k, lean=True, max_size=20, targets="strict")
    assert "compiles a program for each k," in report
    assert "variants built" in report
