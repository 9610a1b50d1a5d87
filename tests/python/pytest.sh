#!/usr/bin/env bash
# The pytest plugin: a finding fails and is stored, and nothing that was not checked passes.
source "$ROOT/tests/python/lib.sh"

PYTHONPATH=$(dirname "$(realpath "$LANEFUZZ")")/../lib/lanefuzz/python
export PYTHONPATH
# The plugin must take pytest's own interpreter.
pytest=(env LANEFUZZ_PYTHON=/nowhere "$PYTHON" -m pytest -p lanefuzz.pytest_plugin -p no:cacheprovider -rA
    --basetemp "$PWD/temporary")
tests="it's \$here"
cases=$tests/lanefuzz-cases/test_targets
mkdir -p library "$cases/marked_as_failing"
cp "$here/plugin/test_targets.py" "$tests"
echo 'MOST = 20' >library/limits.py
printf '[pytest]\npythonpath = library\nlanefuzz_backend = cpu\nlanefuzz_time = 3m\nlanefuzz_seed = 7\n' >pytest.ini
printf '[values]\nn = 500\n' >"$cases/marked_as_failing/typed.case"

run 1 "${pytest[@]}" -n 2 "$tests"
says '2 failed, 1 passed, 2 skipped, 1 xfailed'
says '^mismatch: lf.check failed: too large'
says '^  values  n=21\b'
says '^1 finding .*seed 7\)'
says '^PASSED .*::correct'
says '::correct: checked [1-9]'
says '^XFAIL .*::marked_as_failing'
says '^FAILED .*::never_checked'
says '^not checked: --accept: .*no-such-item'
stored=("$cases"/buggy/*)
[[ ${#stored[@]} == 1 && ! -e $cases/correct ]] || fail "just one case should be stored"
holds "${stored[0]}" '^n = 21\b'
eval "replay=($(sed -n 's/^  replay  \(.*::buggy.*\)/\1/p' stdout))"
# shellcheck disable=SC2154 # eval sets it.
[[ ${replay[3]} == "${stored[0]}" ]] || fail "the replay command does not name the stored case"

run 1 "${pytest[@]}" "$tests/test_targets.py::buggy"
says '^  values  n=21\b'
never_says 'lanefuzz fuzz'

# Once it is fixed, its case passes. A case that no longer fits its target does not.
printf '[values]\nn = 5000\n' >"$cases/marked_as_failing/typed.case"
run 1 env FIXED=1 "${pytest[@]}" "$tests" --lanefuzz-time 0 -k 'buggy or correct or marked' -m lanefuzz
says '::buggy: 1 stored case passed$'
says '^SKIPPED .*holds no case'
says '^FAILED .*::marked_as_failing'
says '^not checked: .*5000'

printf '[case]\nexpect = mismatch\n[values]\nn = 500\n' >"${stored[0]}"
run 0 "${pytest[@]}" "$tests/test_targets.py::buggy"
says '^XFAIL .*::buggy - known mismatch'

run 0 "$PYTHON" -c 'import sys, lanefuzz.pytest_plugin; sys.exit("torch" in sys.modules)'
