#!/usr/bin/env bash
# `lanefuzz init FILE.py`: its drafts run as they are, and it never runs the file.
source "$ROOT/tests/python/lib.sh"

mkdir "it's here" drafts
cp "$here/init/kernels.py" "it's here/01-kernels.py"
run 0 "$LANEFUZZ" init "it's here/01-kernels.py" -o drafts/test_kernels.py
says 'has 2 launchers'
says '^  Weigh.apply\(x, weight, lf, eps\)$'
says '^  lanefuzz fuzz drafts/test_kernels.py -o out/weigh_into --time 30s --target weigh_into$'
holds drafts/test_kernels.py 'destination = lf.tensor\("destination", \(rows, cols\), dtype, inout=True\)'
holds drafts/test_kernels.py 'weight = lf.tensor\("weight", \(cols,\), dtype\)'
holds drafts/test_kernels.py '^    lf.compare\(.*weigh_into_reference'

printf '[case]\ntarget = weigh_into\n[values]\nrows = 3\ncols = 5\ntwice = True\n' >forward.case
printf '[case]\ntarget = weigh\nexpect = out-of-bounds\n[values]\nrows = 3\ncols = 5\n' >backward.case
run 0 "$LANEFUZZ" replay drafts/test_kernels.py forward.case backward.case --backend cpu
says '1 passed, 1 failed as expected'

{ echo 'open("imported", "w")' && cat "$here/init/kernels.py"; } >eager.py
run 0 "$LANEFUZZ" init eager.py
holds eager_target.py '^import eager as kernels$'
[[ ! -e imported ]] || fail "init has run the file"

cat >by_hand.py <<'END'
import triton
def _clear(x): triton.language.store(x, 0)
def _mark(x): triton.language.store(x, 1)
_clear = triton.jit(_clear)
tuned_mark = triton.heuristics({})(triton.jit(debug=True)(_mark))
def clear(counts): _clear[(1,)](counts)
def either(flags, marks=False):
    kernel = tuned_mark if marks else _clear
    kernel[(1,)](flags)
END
run 0 "$LANEFUZZ" init by_hand.py
says 'has 2 launchers'
holds by_hand_target.py 'flags = lf.tensor\(.*inout=True\)'

refuses() {
    run 2 "$LANEFUZZ" init "${@:2}"
    says "$1"
}
echo 'def plain(x): return x + 1' >plain.py
echo 'def broken(:' >broken.py
refuses 'eager_target.py exists' eager.py
refuses 'must end in .py' eager.py -o draft.cu
refuses 'no function that launches a kernel' plain.py
refuses 'broken.py.*line 1' broken.py
refuses 'No such file.*nowhere' eager.py -o nowhere/draft.py
LANEFUZZ_PYTHON=/nowhere refuses 'name your Python in LANEFUZZ_PYTHON' eager.py -o draft.py
[[ ! -e plain_target.py && ! -e broken_target.py ]] || fail "a draft was left"
