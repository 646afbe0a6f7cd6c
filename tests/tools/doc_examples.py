"""Runs the SQL examples of a Markdown file through psql, so that the documentation stays true.

The blocks of one file run in order, in one session, on a fresh server with a manual clock:
  ```sql          is run. It must not fail, unless its output is shown.
  ```output       straight after it, must be what psql prints, notices and errors included.
  ```sql syntax   is not run.
  ```csv PATH     is saved under the stage root, as is a block of any other language with a path.
In SQL, a comment such as `-- 2 seconds later:` moves the clock.
"""

from __future__ import annotations

import difflib
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness import CLOCK_START, Failure, Server

FENCED = re.compile(r"^```(\S*) *(.*)\n((?:.*\n)*?)```$", re.MULTILINE)
LATER = re.compile(r"^-- (\d+ \w+) later:$", re.MULTILINE)
ADVANCE = r"SELECT SYSTEM$ADVANCE_CLOCK('\1') AS now \\gset"
END_OF_BLOCK = "-- end of block --"
SECONDS_PER_FILE = 120


@dataclass
class Example:
    line: int
    sql: str
    output: str | None = None


def read_examples(path: Path, stage_root: Path) -> list[Example]:
    text = path.read_text()
    examples: list[Example] = []
    follows_example = False
    for block in FENCED.finditer(text):
        language, argument, body = block.groups()
        line = text.count("\n", 0, block.start()) + 1
        is_example = language == "sql" and argument != "syntax"
        if is_example:
            examples.append(Example(line, LATER.sub(ADVANCE, body)))
        elif language == "output":
            if not follows_example:
                raise Failure(f"{path}:{line}: this output follows no SQL example")
            examples[-1].output = body
        elif "/" in argument:
            (stage_root / argument).parent.mkdir(parents=True, exist_ok=True)
            (stage_root / argument).write_text(body)
        follows_example = is_example
    return examples


def run_psql(examples: list[Example], server: Server) -> list[str]:
    """Returns what psql printed for each example."""
    script = "".join(f"{example.sql}\n\\echo '{END_OF_BLOCK}'\n" for example in examples)
    printed = subprocess.run(
        ["psql", "-X", f"host=127.0.0.1 port={server.port} user=freshet client_encoding=UTF8"],
        input=script,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        cwd=server.stage_root,
        timeout=SECONDS_PER_FILE,
    ).stdout
    outputs = printed.split(END_OF_BLOCK + "\n")
    if len(outputs) != len(examples) + 1:
        raise Failure(f"psql stopped early:\n{outputs[-1]}")
    return outputs


def significant_lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.splitlines() if line.strip()]


def run_file(path: Path) -> None:
    with Server("--manual-clock", CLOCK_START) as server:
        examples = read_examples(path, server.stage_root)
        outputs = run_psql(examples, server)
    for example, printed in zip(examples, outputs):
        if example.output is None:
            if re.search(r"^ERROR:", printed, re.MULTILINE):
                raise Failure(f"{path}:{example.line}: the example failed:\n{printed}")
            continue
        shown, actual = significant_lines(example.output), significant_lines(printed)
        if shown != actual:
            changes = difflib.unified_diff(shown, actual, "shown", "printed", lineterm="")
            raise Failure("\n".join([f"{path}:{example.line}: the output differs:", *changes]))
