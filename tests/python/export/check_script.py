"""Runs bug/reproduce.py with the executor in place of a GPU, beside the target that it was exported from."""

import os
import runpy
import sys

import scaling
import scaling_target
import torch

import lanefuzz as lf


def run_script():
    """Gives what the kernel was given, and the script's complaint."""
    torch.cuda._sleep = lambda _: None  # it is machine code, and only wastes time
    for name in ("scaling", "scaling_target", "standalone"):
        sys.modules.pop(name, None)
    sys.path.insert(0, "bug")
    complaint = None
    try:
        runpy.run_path("bug/reproduce.py", run_name="__main__")
    except AssertionError as error:
        complaint = str(error)
    finally:
        sys.modules["lanefuzz"] = lf
    assert sys.modules["scaling_target"].lf is not lf and "/bug/source/" in sys.modules["scaling"].__file__
    return sys.modules["scaling"].calls, complaint


@lf.target
def scaled():
    scaling.calls.clear()
    os.environ["FIXED"] = "1"
    scaling_target.scaled()
    torch.cuda.synchronize()
    torch.cuda.set_stream(torch.cuda.default_stream())
    calls, complaint = run_script()
    print(calls)
    lf.check(calls == scaling.calls, f"the script gave {calls}, and lanefuzz {scaling.calls}")
    lf.check(complaint is None, complaint)
    del os.environ["FIXED"]
    print(run_script()[1])
