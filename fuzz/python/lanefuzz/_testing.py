"""Tests one target by the `lanefuzz` command: it replays the stored cases, searches, and stores what it finds."""

import enum
import hashlib
import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic
from xml.etree import ElementTree

from ._command import program

_EXIT_FINDING, _EXIT_TROUBLE = 1, 2
_MOST_SESSIONS = 4
_OUT_OF_TIME = re.compile(r"give the campaign more time|did not start within")
_NO_TIME = re.compile(r"0+\.?0* *(ms|s|m|min|h|d)?")
# A report's further lines are indented.
_WARNING = re.compile(r"^warning: (.*(?:\n .*)*)", re.MULTILINE)


class Outcome(enum.Enum):
    PASSED = enum.auto()
    FINDING = enum.auto()
    KNOWN_BUG = enum.auto()
    NOT_CHECKED = enum.auto()
    NOTHING_TO_RUN = enum.auto()


def _shown(path: Path) -> str:
    """Short, and never taken for an option."""
    text = str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    return f"./{text}" if text.startswith("-") else text


def _trouble(done: subprocess.CompletedProcess[str]) -> str:
    """The command's own messages, without its status lines. The cause comes last."""
    messages = re.split(r"^lanefuzz(?: \w+)?: ", done.stderr, flags=re.MULTILINE)
    ending = f"lanefuzz was killed by signal {-done.returncode}" if done.returncode < 0 else messages[-1].strip()
    return f"{ending}\n{done.stdout}".strip()


@dataclass
class TargetTest:
    file: Path
    name: str
    cases: Path  # the folder of stored cases
    options: list[str]  # for both commands
    scratch: Path
    log: str = ""
    warnings: list[str] = field(default_factory=list)

    def _command(self, verb: str, *arguments: str) -> list[str]:
        return ["lanefuzz", verb, f"{_shown(self.file)}::{self.name}", *arguments, *self.options]

    def _run(self, verb: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = self._command(verb, *arguments)
        # The worker must find what pytest has found, as through its `pythonpath` or a conftest.py.
        environment = {"LANEFUZZ_PYTHON": sys.executable, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        done = subprocess.run(
            command,
            executable=program(),
            env=os.environ | environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="backslashreplace",
        )
        self.log += f"$ {shlex.join(command)}\n{done.stderr}"
        self.warnings += [text for text in _WARNING.findall(done.stdout) if text not in self.warnings]
        return done

    def _replay(self) -> tuple[Outcome, str]:
        results = self.scratch / "replay.xml"
        done = self._run("replay", _shown(self.cases), f"--junit={results}")
        if done.returncode == _EXIT_FINDING:
            return Outcome.FINDING, f"{done.stdout}\nThe cases are stored in {_shown(self.cases)}."
        if done.returncode != 0:
            return Outcome.NOT_CHECKED, _trouble(done)
        suite = ElementTree.parse(results)
        if skipped := suite.findall(".//skipped"):
            return Outcome.NOT_CHECKED, "".join(element.text or "" for element in skipped)
        if known := suite.findall(".//system-out"):  # a search would only find it again
            return Outcome.KNOWN_BUG, "; ".join(element.text.strip() for element in known if element.text)
        count = len(suite.findall(".//testcase"))
        return Outcome.PASSED, f"{count} stored case{'s' * (count != 1)} passed"

    def _store(self, found: Path) -> Path:
        """A case that has passed may have the same name, and stays."""
        content, stored = found.read_bytes(), self.cases / found.name
        if stored.exists():
            stored = stored.with_stem(f"{stored.stem}-{hashlib.sha256(content).hexdigest()[:8]}")
        self.cases.mkdir(parents=True, exist_ok=True)
        partial = stored.with_suffix(f".{os.getpid()}.partial")
        partial.write_bytes(content)
        return partial.replace(stored)

    def _keep_findings(self, campaign: Path, report: str) -> str:
        """Gives the report as it reads for the stored cases."""
        lines = report.splitlines()
        for found in sorted([*campaign.glob("crashes/*.case"), *campaign.glob("unconfirmed/*.case")]):
            try:
                stored = _shown(self._store(found))
            except OSError as error:
                lines.append(f"The case could not be stored: {error}")
                continue
            replay = f"  replay  {shlex.join(self._command('replay', stored))}"
            lines = [replay if line.startswith("  replay  ") and found.name in line else line for line in lines]
            lines.append(f"Stored {stored}, which the next run replays first. Commit it with the fix.")
        return "\n".join(lines)

    def _search(self, time: str, seed: str) -> tuple[Outcome, str]:
        campaign = self.scratch / "campaign"
        seeding = [f"--seed={seed}"] if seed else []
        for _ in range(_MOST_SESSIONS):
            began = monotonic()
            done = self._run("fuzz", f"--output={campaign}", f"--time={time}", "--stop-on-finding", *seeding)
            if done.returncode != _EXIT_TROUBLE or not _OUT_OF_TIME.search(done.stderr):
                break
            time = f"{1.5 * (monotonic() - began):.1f}s"  # starting and compiling took it all
        if done.returncode == 0:
            return Outcome.PASSED, next(line for line in done.stdout.splitlines()[::-1] if line.startswith("checked "))
        done.stdout = self._keep_findings(campaign, done.stdout)
        if done.returncode == _EXIT_FINDING:
            return Outcome.FINDING, done.stdout
        return Outcome.NOT_CHECKED, _trouble(done)

    def run(self, time: str, seed: str) -> tuple[Outcome, str]:
        """The outcome comes with a text for the user."""
        passes = []
        if any(self.cases.rglob("*.case")):
            outcome, text = self._replay()
            if outcome != Outcome.PASSED:
                return outcome, text
            passes.append(text)
        if not _NO_TIME.fullmatch(time):
            outcome, text = self._search(time, seed)
            if outcome != Outcome.PASSED:
                return outcome, text
            passes.append(text)
        if not passes:
            return Outcome.NOTHING_TO_RUN, f"the time is 0, and {_shown(self.cases)} holds no case"
        return Outcome.PASSED, "; ".join(passes)
