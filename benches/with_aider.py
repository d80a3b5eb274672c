"""Gives aider the tasks of an imported benchmark, with the model, tests and time that `stepglass eval` gets.

docs/models.md has the method and the results.
"""

import argparse
import contextlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
import tomllib
from pathlib import Path
from typing import NamedTuple

WINDOW = 8192


class Task(NamedTuple):
    name: str
    prompt: str
    start: Path
    check: str
    restore: list[str]


def tasks_of(suite: Path, only: list[str]) -> list[Task]:
    listed = tomllib.loads((suite / "suite.toml").read_text())["task"]
    return [
        Task(
            task["name"],
            task["prompt"],
            suite / task["from"],
            f"timeout {task['check_timeout']} sh -ec {shlex.quote(task['check'])}",
            task["restore"],
        )
        for task in listed
        if set(only) & {task["name"], *task["tags"]}
    ]


def describe(model: str, home: Path) -> None:
    """Fixes the window, which aider would otherwise change with each request, and Ollama load the model again for."""
    settings = [{"name": model, "extra_params": {"num_ctx": WINDOW}}]
    (home / ".aider.model.settings.yml").write_text(json.dumps(settings))
    limits = {"max_input_tokens": WINDOW, "litellm_provider": "ollama_chat", "mode": "chat"}
    (home / ".aider.model.metadata.json").write_text(json.dumps({model: limits}))


def restore(task: Task, copy: Path) -> None:
    for name in task.restore:
        if (task.start / name).is_dir():
            shutil.copytree(task.start / name, copy / name, dirs_exist_ok=True)
        elif (task.start / name).exists():
            shutil.copy(task.start / name, copy / name)
        else:
            (copy / name).unlink(missing_ok=True)


def solves(task: Task, aider: str, model: str, seconds: int, home: Path) -> bool:
    copy = home / task.name
    shutil.copytree(task.start, copy)
    named = [word for word in re.findall(r"[\w/]+\.\w+", task.prompt) if (copy / word).is_file()]
    # Outside git, aider runs the tests in the folder of the files that it is given.
    check = f"cd {shlex.quote(str(copy))} && {task.check}"
    command = [aider, "--model", model, "--message", task.prompt, "--auto-test", "--test-cmd", check]
    command += ["--yes-always", "--no-git", "--no-check-update", "--no-analytics", "--no-detect-urls", *named]
    environment = {**os.environ, "HOME": str(home), "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    with (
        (home / f"{task.name}.log").open("w") as log,
        subprocess.Popen(
            command, cwd=copy, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        ) as running,
    ):
        with contextlib.suppress(subprocess.TimeoutExpired):
            running.wait(seconds)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(running.pid, signal.SIGKILL)
    restore(task, copy)
    return subprocess.run(task.check, shell=True, cwd=copy, capture_output=True, check=False).returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, help="a folder that `stepglass eval import` made")
    parser.add_argument("--only", nargs="+", required=True, help="names or tags of tasks")
    parser.add_argument("--model", required=True, help="a model in the Ollama at $OLLAMA_API_BASE")
    parser.add_argument("--aider", default="aider")
    parser.add_argument("--timeout", type=int, default=300)
    options = parser.parse_args()
    model = f"ollama_chat/{options.model}"
    home = Path(tempfile.mkdtemp(prefix="aider-"))
    describe(model, home)
    for task in tasks_of(options.suite, options.only):
        began = time.monotonic()
        solved = solves(task, options.aider, model, options.timeout, home)
        seconds = round(time.monotonic() - began)
        print(json.dumps({"task": task.name, "solved": solved, "seconds": seconds, "copy": str(home / task.name)}))


if __name__ == "__main__":
    main()
