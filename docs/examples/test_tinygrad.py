"""Checks tinygrad's matmul on its OpenCL back end: pytest test_tinygrad.py"""

from tinygrad import Tensor

import gemmcheck


def test_matmul() -> None:
    gemmcheck.check(lambda a, b: (Tensor(a, device="CL") @ Tensor(b, device="CL")).numpy())
