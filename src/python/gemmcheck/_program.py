"""Locates the gemmcheck program."""

import os
from pathlib import Path


def get_program_path() -> str:
    """Returns $GEMMCHECK_PROGRAM, or else the program that is installed with this package."""
    installed_path = Path(__file__).parent / "native" / "bin" / "gemmcheck"
    return os.environ.get("GEMMCHECK_PROGRAM") or str(installed_path)
