# pytest starts sooner, as this file does not import PyTorch.
import os

import pytest
from limits import MOST  # only the ini key `pythonpath` finds it

import lanefuzz as lf


def check_size():
    lf.tensor("x", 1)
    lf.check(lf.size("n", 1, 1000) <= MOST or os.environ.get("FIXED"), "too large")


@lf.target
def buggy():
    check_size()


@pytest.mark.lanefuzz(time="0.1s")
@lf.target
def correct():
    lf.tensor("x", 1)
    lf.check(lf.size("n", 1, 1000) > 0 and os.environ["FROM_FIXTURE"])


@pytest.mark.skipif(True, reason="a mark above")
@lf.target
def skipped_above():
    check_size()


@lf.target
@pytest.mark.skipif(True, reason="a mark below")
def skipped_below():
    check_size()


@pytest.mark.xfail
@pytest.mark.lanefuzz(accept=["special-values", "no-such-item"])
@lf.target
def never_checked():
    check_size()


@pytest.mark.xfail(strict=True)
@pytest.mark.lanefuzz(time=0)
@lf.target
def marked_as_failing():
    check_size()


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setenv("FROM_FIXTURE", "1")
