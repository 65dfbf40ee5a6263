"""`gemmcheck --impl python:FILE:FUNCTION`."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from gemmcheck._program import get_program_path

ONE_CASE = "case --m 2 --n 3 --k 4 --no-strict"


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def run_function(source: str, command: str, expected_status: int) -> str:
    """Runs a gemmcheck command on the function `f` of `source`, and returns its output."""
    Path("mine.py").write_text(f"import os, sys, time, numpy as np\n{source}\n")
    result = subprocess.run(
        [get_program_path(), *command.split(), "--impl", "python:mine.py:f"],
        capture_output=True,
        text=True,
        check=False,
    )
    output = result.stdout + result.stderr
    assert result.returncode == expected_status, output
    return output


@pytest.mark.parametrize(
    ("body", "expected_text"),
    [
        ("return None", "returned None, not a NumPy array"),
        ("return (a @ b).tolist()", "returned type list, not a NumPy array"),
        ("return (a @ b).T", "expected shape (2, 3) and dtype float32, but got shape (3, 2)"),
        ("return (a @ b).astype(float)", "but got dtype float64"),
        ("c = a @ b; a[1, 0] += 1; return c", "FAILED (stray-write)"),
        ("c = a @ b; b[0, 1] += 1; return c", "FAILED (stray-write)"),
        ("raise KeyError('tile')", 'mine.py", line 2, in f'),
        ("sys.exit(0)", "raised SystemExit at mine.py:2"),
        ("os._exit(0)", "ended with exit status 0"),
        ("import ctypes; ctypes.string_at(8)", "SIGSEGV"),
        ("time.sleep(100)", "FAILED (hang)"),
    ],
)
def test_faulty_function_fails_its_case(body: str, expected_text: str) -> None:
    output = run_function(f"def f(a, b): {body}", f"{ONE_CASE} --timeout 2 --no-shrink", 1)
    assert expected_text in output


def test_run_continues_after_a_crash_and_journals_each_case() -> None:
    source = "def f(a, b): return os.abort() if len(a) == 2 else a @ b"
    output = run_function(source, "run --m 1..3 --n 1 --k 1 --no-strict --journal j.jsonl", 1)
    assert "2 passed, 1 failed" in output
    records = map(json.loads, Path("j.jsonl").read_text().splitlines())
    outcomes = [record["outcome"] for record in records if "microseconds" in record]
    assert outcomes == ["pass", "crash", "pass"]


def test_output_does_not_reach_the_protocol() -> None:
    source = "print('import')\ndef f(a, b): print('x' * 10**6); os.write(1, b'\\xff'); return a @ b"
    assert "3 passed" in run_function(source, "run --m 1..3 --n 1 --k 1 --no-strict", 0)


def test_scalars_and_c_vary_only_if_they_are_parameters() -> None:
    command = "run --lean --no-strict --type s,z --zero-scalars multiply"
    scaled = run_function(
        "def f(a, b, c, beta, alpha): return alpha * a @ b + beta * c", command, 0
    )
    assert "alpha 1" not in scaled
    assert "alpha 1, beta 0" in run_function("def f(a, b): return a @ b", command, 0)
    run_function("def f(a, b, c, beta, alpha): return alpha * a @ b + c", command, 1)


def test_description_declares_layouts_bias_and_parameters() -> None:
    source = """
gemmcheck_description = '''
type = c
layout = row, col
transa = n, t, c
transb = n, t, c
parameter factor = 1, 2
'''
def f(a, b, factor): return factor * (a @ b)"""
    run_function(source, "run --lean --no-strict", 0)
    run_function(source, f"{ONE_CASE} --override factor=2", 1)
    biased = "gemmcheck_description = 'bias = n'\ndef f(a, b, bias): return a @ b + bias"
    assert "bias n" in run_function(biased, "run --lean --no-strict", 0)


@pytest.mark.parametrize(
    ("type_name", "dtype"), [("bf16:bf16:s", "f"), ("e4m3:e5m2:s", "f"), ("i8:i8:i32", "i")]
)
def test_narrow_types_have_their_dtypes(type_name: str, dtype: str) -> None:
    source = f"def f(a, b): return a.astype('{dtype}') @ b.astype('{dtype}')"
    run_function(source, f"run --lean --no-strict --type {type_name}", 0)


def test_blocks_are_rows_of_bytes() -> None:
    source = """
def decode(rows):
    blocks = rows.reshape(len(rows), -1, 34)
    scales = blocks[..., :2].copy().view(np.float16).astype(np.float32)
    return (scales * blocks[..., 2:].view(np.int8)).reshape(len(rows), -1)
def f(a, b): return decode(a) @ (decode(b).T if b.dtype == np.uint8 else b)"""
    for type_name in ("q8_0:s:s", "q8_0:q8_0:s"):
        run_function(source, f"run --lean --no-strict --type {type_name}", 0)


@pytest.mark.parametrize(
    ("selector", "name"), [("0", "basic"), ("1", "pthread"), ("strict:mali", "Mali")]
)
def test_device_under_test_is_the_only_one(
    selector: str, name: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("POCL_DEVICES", "basic pthread")
    source = f"""
import pyopencl
(device,) = [device for platform in pyopencl.get_platforms() for device in platform.get_devices()]
assert device.name.startswith('{name}')
f = np.matmul"""
    run_function(source, f"{ONE_CASE} --device {selector}", 0)


def test_bench_times_a_function() -> None:
    output = run_function("f = np.matmul", "bench --m 8 --n 8 --k 8 --rounds 1 --csv b.csv", 0)
    assert "python:mine.py:f" in output + Path("b.csv").read_text()


@pytest.mark.parametrize(
    ("source", "expected_status", "expected_text"),
    [
        ("g = np.matmul", 2, "mine.py has no function 'f'"),
        ("import absent_module", 3, "No module named 'absent_module'"),
        ("f = np.matmul; gemmcheck_description = 'tile = 4, 4'", 2, "`tile` is not allowed"),
    ],
)
def test_unusable_file_is_an_error(source: str, expected_status: int, expected_text: str) -> None:
    assert expected_text in run_function(source, ONE_CASE, expected_status)


def test_missing_interpreter_is_an_error(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PATH", os.getcwd())
    assert "cannot run 'python3'" in run_function("f = np.matmul", ONE_CASE, 3)
