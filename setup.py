"""Builds the compiled inner loops: each `native/` folder becomes its package's `_native` module."""

from pathlib import Path

from pybind11.setup_helpers import ParallelCompile, Pybind11Extension
from setuptools import setup

ParallelCompile().install()
setup(
    ext_modules=[
        Pybind11Extension(
            f"qutuner.{folder.parent.name}._native",
            sorted(map(str, folder.glob("*.cpp"))),
            depends=sorted(map(str, folder.glob("*.hpp"))),
            cxx_std=20,
        )
        for folder in sorted(Path("src/qutuner").glob("*/native"))
    ]
)
