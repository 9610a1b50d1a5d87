"""verdicts.py LANEFUZZ BACKEND FILE: holds a file's targets to the comments above them.

    # INPUT -> VERDICT [PATTERN]

INPUT has values as `n=3`, and conditions as `+offset=1`. VERDICT is a kind, "pass" or an outcome such as "error". The
pattern must match the input's JSON, written as `KEY=VALUE` with spaces between. A pass must have no other warning than
those about PyTorch's own kernels, unless it has a pattern. A line that begins with "cpu:" or "gpu:" is for that back
end alone. All inputs share one command, as importing PyTorch takes seconds.
"""

import json
import re
import subprocess
import sys
from pathlib import Path


def expectations(source, backend):
    for comments, target in re.findall(r"((?:^# .*\n)*)@lf\.target\ndef (\w+)", source, re.MULTILINE):
        found = re.findall(r"^# (?:(cpu|gpu): )?(.*?) ?-> (\S+) ?(.*)", comments, re.MULTILINE)
        assert found, f"{target} has no verdict"
        for number, (only, given, verdict, pattern) in enumerate(found):
            if only in ("", backend):
                yield f"{target}-{number}.case", target, given.split(), verdict, pattern


def case_text(target, given):
    values = "".join(f"{word}\n" for word in given if word[0] != "+")
    conditions = "".join(f"{word[1:]}\n" for word in given if word[0] == "+")
    return f"[case]\ntarget = {target}\n[values]\n{values}[conditions]\n{conditions}"


def flattened(value, key=""):
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return " ".join(flattened(item, f"{key}.{name}".lstrip(".")) for name, item in items)
    return f"{key}={value}"


def is_about_pytorch(warning):
    return warning.get("function") == "PyTorch" or "in machine code" in warning["headline"]


def is_right(result, verdict, pattern):
    warnings = [warning for warning in result.get("warnings", []) if not is_about_pytorch(warning)]
    if verdict == "pass" and warnings and not pattern:
        return False
    return verdict in (result["kind"], result["outcome"]) and re.search(pattern, flattened(result), re.DOTALL)


def main(lanefuzz, backend, path):
    expected = list(expectations(Path(path).read_text(), backend))
    assert expected
    for name, target, given, _, _ in expected:
        Path(name).write_text(case_text(target, given))
    jobs = "4" if backend == "gpu" else "1"  # there, each process has to start CUDA and import the file
    command = [lanefuzz, "replay", path, "--json", "--backend", backend, "--jobs", jobs, *(row[0] for row in expected)]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout
    results = {result["case"]: result for result in map(json.loads, output.splitlines()) if "case" in result}
    wrong = [row for row in expected if row[0] not in results or not is_right(results[row[0]], *row[3:])]
    for name, _, given, verdict, pattern in wrong:
        print(f"{name} {given}: wanted {verdict} /{pattern}/, but got:\n  {flattened(results.get(name))}\n")
    print(f"{len(wrong)} of {len(expected)} wrong")
    return bool(wrong)


sys.exit(main(*sys.argv[1:]))
