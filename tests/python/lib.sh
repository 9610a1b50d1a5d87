# shellcheck shell=bash
# What every test of Python targets starts with. $PYTHON has PyTorch: it is LANEFUZZ_PYTHON, or the one that
# scripts/test has installed.
source "$ROOT/tests/lib.sh"

PYTHON=${LANEFUZZ_PYTHON:-$ROOT/.venv/bin/python}
"$PYTHON" -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec("torch"))' ||
    skip "$PYTHON has no PyTorch; scripts/test installs it"
export LANEFUZZ_PYTHON=$PYTHON PYTHONDONTWRITEBYTECODE=1
here=$ROOT/tests/python

# check_verdicts FILE: replays the inputs that the comments of a file's targets give, as tests/python/verdicts.py says.
check_verdicts() {
    "$PYTHON" "$here/verdicts.py" "$LANEFUZZ" "$1" || fail "a verdict is wrong"
}
