import re
import shlex
from pathlib import Path

from qutuner.cli import main

CHECKOUT = Path(__file__).parents[2]


def names_after_running(page):
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (CHECKOUT / page).read_text(), re.S):
        exec(example, names)
    return names


def test_the_examples_of_the_python_api_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = names_after_running("docs/python-api.md")

    assert names["result"].verification in ("proved", "sampled")


def test_the_examples_of_the_readme_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("examples").symlink_to(CHECKOUT / "examples")
    (command,) = re.findall(r"^qutuner (.*)", (CHECKOUT / "README.md").read_text(), re.M)

    assert main(shlex.split(command)) == 0
    assert Path("adder.tuned.qasm").is_file()
    assert names_after_running("README.md")["result"].score > 0.1


def test_the_examples_of_batches_and_pass_managers_run():
    assert len(names_after_running("docs/batches.md")["results"]) == 4
    assert names_after_running("docs/pass-managers.md")["tuned"].layout is not None
