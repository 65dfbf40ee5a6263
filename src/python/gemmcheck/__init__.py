"""Checks a matmul function that makes its own OpenCL calls. See docs/host-functions.md."""

from gemmcheck._check import NotCheckedError, check

__all__ = ["NotCheckedError", "check"]
