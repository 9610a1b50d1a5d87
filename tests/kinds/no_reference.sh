#!/usr/bin/env bash
# A target without a reference is held against other runs of itself, and the output says which.
source "$ROOT/tests/lib.sh"

# replay STATUS TARGET BUG [VALUE]
replay() {
    printf '[values]\nbug = %d\nn = 2000\n%s\n[conditions]\nschedule = 5\n' "$3" "${4:-}" >input.case
    run "$1" "$LANEFUZZ" replay "$TARGETS/kinds" --backend "$BACKEND" --target "$2" input.case --json
}

replay 1 depends_on_geometry 1 'block.x = 33'
verdict mismatch 'differs from the run with block.x=64'
replay 0 depends_on_geometry 0 'block.x = 33'
warning unchecked 'no reference: .* another launch geometry'
warning unchecked 'no reference: .* serially on the executor'

replay 1 depends_on_order 1
verdict mismatch "the executor's serial run"
replay 0 depends_on_order 0
never_says 'another launch geometry'
