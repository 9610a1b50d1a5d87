#!/usr/bin/env bash
# `triage --export` of a Python target. The script runs on the executor here, and on a GPU if there is one.
source "$ROOT/tests/python/lib.sh"

cp "$here"/export/*.py .
cat >wrong.case <<'END'
[values]
rows = 3
cols = 4
sign = -1
factor = 1.25
scale_kernel.config = 1
[conditions]
seed = 5
offset = 3
strides = transposed
side_stream = yes
END

run 1 env QUICK=1 "$LANEFUZZ" triage scaling_target.py wrong.case --backend cpu --runs 5 --time 1s --export bug
says 'exported the case: bug/reproduce.py'
holds bug/reproduce.py '^# mismatch: '
lacks bug/reproduce.py 'compute-sanitizer'
[[ $(cd bug/source && echo *) == 'scaling.py scaling_target.py' ]] || fail "source/ should hold just the user's files"

run 0 "$LANEFUZZ" replay check_script.py wrong.case --backend cpu
says "\(1, 3\), 12, -1.25, True, \{'BLOCK': 64\}"
says '\.grad is wrong'

if nvidia-smi -L 2>/dev/null | grep -q '^GPU'; then
    run 1 "$PYTHON" bug/reproduce.py
    says '\.grad is wrong'
    run 0 env FIXED=1 "$PYTHON" bug/reproduce.py
else
    run 2 "$PYTHON" bug/reproduce.py
    says 'needs a GPU'
fi

# The run ends at the stray access, before its later tensor is made.
cat >stray.py <<'END'
import torch, lanefuzz as lf

@lf.target
def stray():
    x = lf.tensor("x", lf.size("n", 4, 4), inout=True)
    x.new_empty(0).set_(torch._C._construct_storage_from_data_pointer(x.data_ptr(), x.device, 20)).zero_()
    lf.compare(torch.clone, torch.clone, lf.tensor("later", 1))
END
printf '[values]\nn = 4\n' >stray.case
run 1 "$LANEFUZZ" triage stray.py stray.case --backend cpu --runs 5 --time 1s --export 'a b'
holds 'a b/reproduce.py' '^# +compute-sanitizer --tool memcheck .*python reproduce.py$'
holds 'a b/reproduce.py' "'x': Saved\(.*shape=\(4,\)"
