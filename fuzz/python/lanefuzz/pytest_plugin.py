"""Makes each target a test, which replays its stored cases and then searches briefly."""

import inspect
import os
import shlex
import warnings
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from ._targets import Target

_CASES_FOLDER = "lanefuzz-cases"
_SUMMARY = "lanefuzz"  # the key among a test's properties
# Each is an option, an ini key and an argument of the mark. It has a default and its help.
_SETTINGS = {
    "time": ("20s", "how long to search for each target, as in 20s or 5m; 0 only replays (default: 20s)"),
    "seed": ("", "the seed of the search (default: at random)"),
    "backend": ("", "where kernels run: auto, gpu or cpu (default: auto)"),
    "accept": ("", "items to search with too, separated by commas, as in special-values,strided-views"),
    "args": ("", "more options for both `lanefuzz replay` and `lanefuzz fuzz`, such as --exit-discards"),
}


class LanefuzzWarning(UserWarning):
    """Of a target that has passed."""


class NotChecked(pytest.fail.Exception):  # type: ignore[name-defined,misc]
    """lanefuzz could not do the job, which says nothing about the kernel."""

    __module__ = "builtins"  # as pytest's own, so that the summary's line has room for the reason

    def __init__(self, reason: str) -> None:
        super().__init__(f"not checked: {reason}", pytrace=False)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("lanefuzz")
    for name, (default, text) in _SETTINGS.items():
        group.addoption(f"--lanefuzz-{name}", metavar=name.upper(), help=text)
        parser.addini(f"lanefuzz_{name}", text, default=default)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"lanefuzz({', '.join(_SETTINGS)}): a lanefuzz target, and its own settings")


def _settings_of(item: pytest.Item) -> dict[str, str]:
    """The command line comes before the nearest mark, and that before the ini file."""
    settings = {name: str(item.config.getini(f"lanefuzz_{name}")) for name in _SETTINGS}
    for mark in reversed(list(item.iter_markers("lanefuzz"))):
        if mark.args or not mark.kwargs.keys() <= _SETTINGS.keys():
            raise NotChecked(f"the mark lanefuzz takes only these keywords: {', '.join(_SETTINGS)}")
        for name, value in mark.kwargs.items():
            join = shlex.join if name == "args" else ",".join
            settings[name] = join(value) if isinstance(value, list | tuple) else str(value)
    given = {name: item.config.getoption(f"lanefuzz_{name}") for name in _SETTINGS}
    return settings | {name: value for name, value in given.items() if value is not None}


def _check(request: pytest.FixtureRequest, tmp_path: Path) -> None:
    from ._testing import Outcome, TargetTest  # every run of pytest loads this module, and few need that one

    item = request.node
    settings = _settings_of(item)
    try:
        options = shlex.split(settings["args"])
    except ValueError as error:
        raise NotChecked(f"cannot split the lanefuzz args {settings['args']!r}: {error}") from None
    options += [f"--{name}={settings[name]}" for name in ("backend", "accept") if settings[name]]
    cases = item.path.parent / _CASES_FOLDER / item.path.stem / item.name
    test = TargetTest(item.path, item.name, cases, options, tmp_path)
    outcome, text = test.run(settings["time"], settings["seed"])
    item.add_report_section("call", "lanefuzz", test.log)
    if outcome == Outcome.NOT_CHECKED:
        raise NotChecked(text)
    if outcome == Outcome.FINDING:
        pytest.fail(text, pytrace=False)
    if outcome == Outcome.KNOWN_BUG:
        pytest.xfail(text)
    if outcome == Outcome.NOTHING_TO_RUN:
        pytest.skip(text)
    item.user_properties.append((_SUMMARY, text))
    for warning in test.warnings:
        warnings.warn_explicit(warning, LanefuzzWarning, os.fspath(item.path), (item.location[1] or 0) + 1)


class TargetItem(pytest.Function):
    """As a Function, it has marks and automatic fixtures like any other test."""

    target: Target

    def reportinfo(self) -> tuple[Path, int, str]:
        code = getattr(inspect.unwrap(self.target), "__code__", None)
        return self.path, code.co_firstlineno - 1 if code else 0, self.name


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector: pytest.Module | pytest.Class, name: str, obj: object) -> TargetItem | None:
    if type(obj) is not Target:  # isinstance would wake a module's lazy objects
        return None
    if not isinstance(collector, pytest.Module):
        raise collector.CollectError(f"the lanefuzz target {name} must be at the top of its file, not in a class")

    def test(request: pytest.FixtureRequest, tmp_path: Path) -> None:
        _check(request, tmp_path)

    test.__dict__["pytestmark"] = getattr(obj, "pytestmark", [])
    item = TargetItem.from_parent(collector, name=name, callobj=test)
    item.target = obj
    item.add_marker("lanefuzz")
    if item.get_closest_marker("parametrize"):
        raise collector.CollectError(f"the lanefuzz target {name} cannot be parametrized; use lf.choice")
    return item


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    """xfail expects a finding, and must not hide that nothing was checked."""
    report = (yield).get_result()
    if call.excinfo and call.excinfo.errisinstance(NotChecked) and hasattr(report, "wasxfail"):
        del report.wasxfail
        report.outcome = "failed"


def pytest_terminal_summary(terminalreporter: Any) -> None:
    """Says how much each pass is worth."""
    lines = [
        f"{report.nodeid}: {text}"
        for report in terminalreporter.getreports("passed")
        for key, text in report.user_properties
        if key == _SUMMARY
    ]
    if lines:
        terminalreporter.section("lanefuzz")
        terminalreporter.line("\n".join(sorted(lines)))
