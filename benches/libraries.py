"""Fetches the libraries of libraries.toml, and writes a suite of one-place changes in them.

    python3 benches/libraries.py FOLDER && stepglass eval FOLDER --only tuning

It needs pip, npm and cargo. Each check is tried first: it has to fail at the start, and pass with the solution.
"""

import json
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

RAISED = """
def raised(action):
    try:
        action()
    except Exception as error:
        return error
"""


@dataclass
class Task:
    name: str
    tag: str
    file: str
    prompt: str
    test: str
    fault: list[str] | None = None
    solution: list[str] | None = None

    @property
    def library(self) -> str:
        return self.file.split("/")[0]

    @property
    def path(self) -> str:
        """The file to change, within its library."""
        return self.file.split("/", 1)[1]


def fetch(name: str, registry: str, version: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        top = Path(temporary)

        def run(command: str) -> None:
            subprocess.run(command.split(), cwd=top, check=True, stdout=subprocess.DEVNULL)

        if registry == "pypi":
            run(f"{sys.executable} -m pip install -q --no-deps --no-compile --target . {name}=={version}")
            shutil.copytree(top / name, folder / name)
        elif registry == "npm":
            run(f"npm install --silent --no-audit --ignore-scripts --prefix . {name}@{version}")
            # A bundle has a second copy of every definition, and is not in the library's repository.
            shutil.copytree(top / "node_modules" / name, folder, ignore=shutil.ignore_patterns("dist"))
        else:
            run("cargo init -q --vcs none --lib --name fetcher")
            run(f"cargo add -q {name}@={version}")
            run("cargo vendor -q")
            shutil.copytree(top / "vendor" / name, folder)


def check(task: Task, library: Path) -> str:
    """The script that passes if the task is done and no other file is touched."""
    untouched = f"diff -rq -x {Path(task.path).name} -x '.*' -x Cargo.lock {shlex.quote(str(library))} ."
    if task.path.endswith(".py"):
        module = task.path.removesuffix(".py").replace("/", ".")
        program = f"import {module}\nglobals().update(vars({module}))\n{RAISED}\n{task.test}"
        return f"{untouched}\ntimeout 20 python3 -B -c {shlex.quote(program)}"
    if task.path.endswith(".js"):
        program = f"const assert = require('assert'), it = require('./{task.path}'); {task.test}"
        return f"{untouched}\ntimeout 20 node -e {shlex.quote(program)}"
    program = f"use it::*; fn main() {{ {task.test} }}"
    return f"""{untouched}
rustc --edition 2018 --cap-lints allow --crate-type lib --crate-name it src/lib.rs
echo {shlex.quote(program)} | rustc --edition 2018 --extern it=libit.rlib -o check -
timeout 20 ./check"""


def replaced(text: str, pair: list[str]) -> str:
    if pair[0] not in text:
        sys.exit(f"no file has {pair[0]!r}")
    return text.replace(pair[0], pair[1])


def passes(task: Task, library: Path, text: str) -> bool:
    with tempfile.TemporaryDirectory() as temporary:
        copy = shutil.copytree(library, Path(temporary, "copy"))
        (copy / task.path).write_text(text)
        script = ["sh", "-ec", check(task, library)]
        return subprocess.run(script, cwd=copy, capture_output=True, check=False).returncode == 0


def entry(task: Task, library: Path) -> str:
    original = (library / task.path).read_text()
    start = replaced(original, task.fault) if task.fault else original
    solved = replaced(start, task.solution) if task.solution else original
    if passes(task, library, start) or not passes(task, library, solved):
        sys.exit(f"the check of {task.name} does not tell the start from the solution")
    fields = {"name": task.name, "tags": [task.tag], "prompt": task.prompt, "from": task.library}
    fields["check"] = check(task, library)
    if task.fault:
        fields[f"files.{json.dumps(task.path)}"] = start
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items())
    return "[[task]]\n" + "".join(lines)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1]).resolve()
    listed = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    for name, source in listed["libraries"].items():
        if not (folder / name).exists():
            fetch(name, source["registry"], source["version"], folder / name)
    tasks = [Task(**task) for task in listed["task"]]
    (folder / "suite.toml").write_text("\n".join(entry(task, folder / task.library) for task in tasks))
    print(f"{len(tasks)} tasks are in {folder / 'suite.toml'}")


if __name__ == "__main__":
    main()
