"""Times a real model from Enter to the finished edit, on the engine that stepglass runs and on servers.

Each task is typed into a new screen at 6 keys a second. docs/local.md has the method and the results.
"""

import argparse
import contextlib
import fcntl
import json
import os
import pty
import struct
import subprocess
import tempfile
import termios
import threading
import time
import tomllib
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

KEYS_PER_SECOND = 6
LONGEST_TASK = 240
PORT = 28099
OF_SUITE = ["off-by-one", "wrong-operator"]
CONTENDERS = ["local", "server", "server-restarted", "ollama"]

SETTINGS = '{\n  "host": "localhost",\n  "port": 8080,\n  "debug": false\n}\n'
RETRY = '''import time


def delays(first, factor, count):
    """The pauses between tries."""
    pause = first
    for _ in range(count):
        yield min(pause, 30)
        pause *= factor


def is_passing(error):
    return isinstance(error, (ConnectionError, TimeoutError))


def retry(action, tries=3):
    """Calls action until it succeeds, and gives its result."""
    for pause in delays(0.5, 2, tries - 1):
        try:
            return action()
        except Exception as error:
            if not is_passing(error):
                raise
            time.sleep(pause)
    return action()


def describe(error, attempt):
    kind = type(error).__name__
    return f"attempt {attempt} failed with {kind}: {error}"
'''
COMPOSE = """services:
  web:
    image: nginx:1.25
    ports:
      - "80:80"
    depends_on:
      - api
  api:
    build: ./api
    environment:
      DATABASE_URL: postgres://db/shop
      LOG_LEVEL: info
    depends_on:
      - db
  db:
    image: postgres:16
    volumes:
      - data:/var/lib/postgresql/data
volumes:
  data:
"""


class Task(NamedTuple):
    name: str
    prompt: str
    files: dict[str, str]
    check: str


# It is not timed, and stands for earlier use.
WARM_UP = Task("warm-up", "Set size to 2 in a.ini.", {"a.ini": "size = 1\n"}, "true")


def tasks() -> list[Task]:
    suite = tomllib.loads((Path(__file__).parent.parent / "assets/suite.toml").read_text())["task"]
    own = [
        ("port", "Change the port in settings.json to 9090.", "settings.json", SETTINGS, "9090"),
        ("compose", "Set LOG_LEVEL to debug in compose.yaml.", "compose.yaml", COMPOSE, "LOG_LEVEL: debug"),
        ("retry", "In retry.py, make tries default to 5.", "retry.py", RETRY, "tries=5"),
    ]
    listed = [Task(name, prompt, {path: text}, f"grep -q '{sign}' {path}") for name, prompt, path, text, sign in own]
    return listed + [Task(it["name"], it["prompt"], it["files"], it["check"]) for it in suite if it["name"] in OF_SUITE]


@contextlib.contextmanager
def running(command: list[str], ready: str, variables: dict[str, str]) -> Iterator[None]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, env=os.environ | variables, stdout=quiet, stderr=quiet) as server:
        try:
            while not answers(ready):
                if server.poll() is not None:
                    raise SystemExit(f"{command[0]} has ended")
                time.sleep(0.1)
            yield
        finally:
            server.terminate()


def answers(path: str) -> bool:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        opener.open(f"http://127.0.0.1:{PORT}/{path}").read()
    except OSError:
        return False
    return True


def drain(terminal: int) -> None:
    with contextlib.suppress(OSError):
        while os.read(terminal, 1 << 16):
            pass


def ended_turns(home: Path) -> int:
    return sum(log.read_bytes().count(b'"type":"end"') for log in home.glob(".local/share/stepglass/sessions/*.jsonl"))


def attempt(command: list[str], task: Task, home: Path) -> str:
    """The seconds from Enter to the first change of a file, with a star if the task's check then fails."""
    project = Path(tempfile.mkdtemp(dir=home))
    for name, text in task.files.items():
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text(text)
    ours, theirs = pty.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("HHHH", 45, 160, 0, 0))
    variables = {"HOME": str(home), "PATH": os.environ["PATH"], "TERM": "xterm-256color"}
    with subprocess.Popen(
        command, cwd=project, env=variables, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True
    ) as screen:
        os.close(theirs)
        threading.Thread(target=drain, args=[ours], daemon=True).start()
        time.sleep(1)
        for key in task.prompt:
            os.write(ours, key.encode())
            time.sleep(1 / KEYS_PER_SECOND)
        ended = ended_turns(home)
        os.write(ours, b"\r")
        began = time.monotonic()
        while time.monotonic() - began < LONGEST_TASK and ended_turns(home) == ended:
            if any((project / name).read_text() != text for name, text in task.files.items()):
                break
            time.sleep(0.05)
        seconds = time.monotonic() - began
        screen.terminate()
    os.close(ours)
    check = subprocess.run(["sh", "-c", task.check], cwd=project, capture_output=True)
    # A server finishes the batch that it is in, which must not count against the next task.
    time.sleep(4)
    return f"{seconds:.1f}{'*' if check.returncode else ''}"


def contend(name: str, given: argparse.Namespace, home: Path) -> Iterator[str]:
    def screen(*flags: str) -> list[str]:
        return [given.stepglass, "--approve", "edits", *flags]

    server = [given.engine, "--model", given.model, "--port", str(PORT)]
    on_server = screen("--provider", "openai", "--base-url", f"http://127.0.0.1:{PORT}/v1", "--model", "bench")
    if name == "local":
        (home / ".config/stepglass").mkdir(parents=True)
        table = f"[local]\nengine = {json.dumps(given.engine)}\nargs = {json.dumps(given.args.split())}\n"
        (home / ".config/stepglass/config.toml").write_text(table)
        on_local = screen("--provider", "local", "--model", given.model)
        attempt(on_local, WARM_UP, home)
        yield from (attempt(on_local, task, home) for task in tasks())
    elif name == "server":
        with running(server, "health", {}):
            attempt(on_server, WARM_UP, home)
            yield from (attempt(on_server, task, home) for task in tasks())
    elif name == "server-restarted":
        for task in tasks():
            with running(server, "health", {}):
                yield attempt(on_server, task, home)
    else:
        variables = {"HOME": str(home), "OLLAMA_HOST": f"127.0.0.1:{PORT}", "OLLAMA_NO_CLOUD": "1"}
        with running([given.ollama, "serve"], "api/version", variables):
            importing = [given.stepglass, "setup", "import", given.model, "--name", "bench"]
            subprocess.run(importing, env=variables, cwd=home, check=True, capture_output=True)
            flags = ["--provider", "ollama", "--base-url", f"127.0.0.1:{PORT}", "--model", "bench"]
            attempt(screen(*flags), WARM_UP, home)
            yield from (attempt(screen(*flags), task, home) for task in tasks())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ["stepglass", "engine", "model"]:
        parser.add_argument(f"--{name}", required=True, type=os.path.abspath)
    parser.add_argument("--ollama", default="ollama")
    parser.add_argument("--args", default="", help="further arguments for the local engine, as in [local] args")
    parser.add_argument("--keep", type=Path, help="a new folder in which the sessions are kept")
    parser.add_argument("contenders", nargs="+", choices=CONTENDERS)
    given = parser.parse_args()
    print(f"{'':18}", *(f"{task.name:>15}" for task in tasks()))
    for name in given.contenders:
        with tempfile.TemporaryDirectory() as scratch:
            home = (given.keep or Path(scratch)) / name
            home.mkdir(parents=True)
            print(f"{name:18}", end="", flush=True)
            for result in contend(name, given, home):
                print(f" {result:>15}", end="", flush=True)
            print()


if __name__ == "__main__":
    main()
