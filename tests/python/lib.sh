# shellcheck shell=bash
# What every test of Python targets starts with. $PYTHON has PyTorch: it is LANEFUZZ_PYTHON, or the one that
# scripts/test has installed.
source "$ROOT/tests/lib.sh"

PYTHON=${LANEFUZZ_PYTHON:-$ROOT/.venv/bin/python}
"$PYTHON" -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec("torch"))' ||
    skip "$PYTHON has no PyTorch; scripts/test installs it"
export LANEFUZZ_PYTHON=$PYTHON
# What the tests compile is kept with the build, and out of the user's own caches.
export XDG_CACHE_HOME=$TARGETS/python-cache
export TRITON_CACHE_DIR=$XDG_CACHE_HOME/triton CUPY_CACHE_DIR=$XDG_CACHE_HOME/cupy TORCHINDUCTOR_CACHE_DIR=$XDG_CACHE_HOME/inductor
here=$ROOT/tests/python

# check_verdicts FILE: replays the inputs that the comments of a file's targets give, as tests/python/verdicts.py says.
check_verdicts() {
    "$PYTHON" "$here/verdicts.py" "$LANEFUZZ" "$BACKEND" "$1" || fail "a verdict is wrong"
}
