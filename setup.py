"""Builds the compiled inner loops: each `native/` folder becomes its package's `_native` module."""

import platform
from pathlib import Path

from pybind11.setup_helpers import ParallelCompile, Pybind11Extension
from setuptools import setup

# The searches count bits in their inner loops. Qiskit and NumPy already need this instruction.
FLAGS = ["-g0", *(["-mpopcnt"] if platform.machine() == "x86_64" else [])]

ParallelCompile().install()
setup(
    ext_modules=[
        Pybind11Extension(
            f"qutuner.{folder.parent.name}._native",
            sorted(map(str, folder.glob("*.cpp"))),
            depends=sorted(map(str, folder.glob("*.hpp"))),
            cxx_std=20,
            extra_compile_args=FLAGS,
        )
        for folder in sorted(Path("src/qutuner").glob("*/native"))
    ]
)
