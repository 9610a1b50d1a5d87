"""Makes reproduce.py of what _recording.py has left in the folder's data/."""

import json
import shutil
import sys
import textwrap
from pathlib import Path
from typing import Any

from .init import module_of

# The tool of compute-sanitizer that shows each kind.
_TOOLS = {
    "out-of-bounds": "memcheck",
    "misaligned": "memcheck",
    "use-after-free": "memcheck",
    "device-fault": "memcheck",
    "uninitialized": "initcheck",
    "race": "racecheck",
    "barrier-divergence": "synccheck",
}
_LIMITS = {
    "race": "That tool sees only races on shared memory. Any other shows as a wrong value, and maybe not on every run.",
    "uninitialized": "Or run `python reproduce.py --poison`, with which torch.empty gives NaNs.",
}


def _comment(kind: str, headline: str, place: str) -> str:
    finding = "This case passed under lanefuzz." if kind == "pass" else f"{kind}: {headline}"
    tool = f"compute-sanitizer --tool {_TOOLS[kind]} --error-exitcode 1 " if kind in _TOOLS else ""
    lines = [finding, *[f"at {place}"] * bool(place), "", "Run it on a GPU:", f"    {tool}python reproduce.py"]
    lines[-1] += " --poison" * (kind == "unwritten")
    lines += textwrap.wrap(_LIMITS.get(kind, ""), 100)
    printable = ("".join(each if each.isprintable() else ascii(each)[1:-1] for each in line) for line in lines)
    # Python would take the word "coding:" in the first two lines for its own.
    return "#!/usr/bin/env python3\n#\n" + "".join(f"# {line}".rstrip() + "\n" for line in printable)


def _saved(tensor: dict[str, Any]) -> str:
    layout = f"shape={tuple(tensor['shape'])}, strides={tuple(tensor['strides'])}, offset={tensor['offset']}"
    return f"Saved({tensor['file']!a}, {tensor['dtype']}, {layout})"


def _listed(name: str, brackets: str, items: list[str]) -> list[str]:
    return [f"{name}={brackets[0]}", *(f"    {item}," for item in items), f"{brackets[1]},"] if items else []


def _run(record: dict[str, Any]) -> str:
    values = {name: value for name, value in record["values"].items() if not name.endswith(".config")}
    lines = [
        f"values={values!a},  # a choice is given by its position",
        *_listed("tensors", "{}", [f"{name!a}: {_saved(tensor)}" for name, tensor in record["tensors"].items()]),
        *_listed("gradients", "[]", list(map(_saved, record["gradients"]))),
        *_listed("configurations", "[]", [ascii(tuple(pair)) for pair in record["configurations"]]),
        *["side_stream=True,"] * record["side_stream"],
    ]
    return "    Run(\n" + "".join(f"        {line}\n" for line in lines) + "    ),\n"


def main(folder_name: str, file: str, target: str, kind: str, headline: str, place: str) -> None:
    folder, path = Path(folder_name), Path(file).resolve()
    root, names = module_of(path)
    records, sources = [], {str(path.relative_to(root)): str(path)}
    for run in sorted((folder / "data").iterdir(), key=lambda run: int(run.name)):
        if not (run / "record.json").exists():
            sys.exit(f"the target did not start run {run.name} of the case")
        records.append(json.loads((run / "record.json").read_text()))
        sources |= records[-1]["sources"]
        (run / "record.json").unlink()
    for name, source in sources.items():
        (folder / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / "source" / name)
    shutil.copyfile(Path(__file__).with_name("standalone.py"), folder / "standalone.py")
    (folder / "reproduce.py").write_text(
        f"{_comment(kind, headline, place)}"
        "import torch\n\n"
        "from standalone import Run, Saved, reproduce\n\n"
        f"RUNS = [\n{''.join(map(_run, records))}]\n\n"
        'if __name__ == "__main__":\n'
        f"    reproduce({str(path.relative_to(root))!a}, {'.'.join(names)!a}, {target!a}, RUNS)\n",
        encoding="utf-8",
    )
    (folder / "reproduce.py").chmod(0o755)
