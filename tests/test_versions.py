"""The versions that pyproject.toml allows, that constraints.txt pins and that the image installs agree."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
FOR_USERS = [
    Requirement(text)
    for group, texts in {"": PROJECT["dependencies"], **PROJECT["optional-dependencies"]}.items()
    for text in texts
    if group != "dev"
]


def unmet_by(pins):
    versions = {canonicalize_name(name): version for name, version in re.findall(r"(\S+)==(\S+)", pins)}
    return [str(each) for each in FOR_USERS if versions[canonicalize_name(each.name)] not in each.specifier]


def test_the_pinned_versions_are_allowed():
    assert not unmet_by((ROOT / "constraints.txt").read_text())


def test_every_dependency_has_a_lowest_version_to_test():
    assert not unmet_by(subprocess.check_output([sys.executable, ROOT / ".ci/lowest_versions.py"], text=True))


def test_the_images_faiss_for_gpus_is_allowed():
    (faiss,) = (each for each in FOR_USERS if each.name == "faiss-cpu")
    assert re.search(r"faiss-gpu==(\S+)", (ROOT / "Dockerfile").read_text())[1] in faiss.specifier
