"""Prints pip constraints that hold each dependency at the lowest version that pyproject.toml allows."""

import re
import tomllib
from itertools import chain
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
requirements = chain(project["dependencies"], *project["optional-dependencies"].values())
floors = (re.match(r"([\w.-]+).*>=([^,;]+)", requirement) for requirement in requirements)
print(*sorted({f"{floor[1]}=={floor[2]}" for floor in floors if floor}), sep="\n")
