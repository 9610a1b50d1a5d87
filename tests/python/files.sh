#!/usr/bin/env bash
# A file that cannot be a target is an error with Python's own message, and never a finding.
source "$ROOT/tests/python/lib.sh"

echo 'def broken(:' >syntax.py
run 2 "$LANEFUZZ" fuzz syntax.py -o out --time 60s
says 'File ".*syntax.py", line 1'
says '^SyntaxError'

printf 'import os\nimport no_such_module\n' >imports.py
run 2 "$LANEFUZZ" replay imports.py --set n=1
says 'imports.py", line 2, in <module>'
says "^ModuleNotFoundError: No module named 'no_such_module'"
never_says worker.py

echo 'import lanefuzz' >empty.py
run 2 "$LANEFUZZ" replay empty.py --set n=1
says 'empty.py holds no target'

run 2 "$LANEFUZZ" replay missing.py --set n=1
says 'there is no file missing.py'
run 2 env LANEFUZZ_PYTHON=/no/python "$LANEFUZZ" replay empty.py --set n=1
says 'cannot run /no/python'
run 2 env LANEFUZZ_PYTHON=/no/python "$LANEFUZZ" fuzz empty.py -o never
says 'cannot run /no/python'
run 2 env CUDA_VISIBLE_DEVICES= "$LANEFUZZ" replay empty.py --set n=1 --backend gpu
says 'no GPU: .*use --backend cpu'

printf 'import lanefuzz as lf\n@lf.target\ndef spin():\n    while lf:\n        pass\n' >spin.py
run 1 "$LANEFUZZ" replay spin.py --set n=1 --budget 1000 --json
verdict hang
never_says sandbox

run 1 env PYTHONPATH="$ROOT/fuzz/python" "$PYTHON" -c 'import lanefuzz as lf; lf.size("n", 1, 2)'
says 'belongs in a function with @lf.target'
