#!/usr/bin/env bash
# A target's trigger gives one of its kinds, and its fixed version passes at both of its inputs.
source "$ROOT/tests/lib.sh"
source "$ROOT/tests/cases/head.sh"
source=$ROOT/tests/cases/$1
target=$TARGETS/$2 name=$(basename "$1" .cu)
# As in a build of the case by itself, which starts CUDA sooner than the bundle does.
grep -Eqi 'stream|graph' "$source" || export CUDA_DEVICE_MAX_CONNECTIONS=1

# gives TARGET INPUT KINDS
gives() {
    local status=1 values conditions=()
    read -ra values <<<"$(head_comment "$source" "$2")"
    [[ -n $3 && ${#values[@]} != 0 ]] || fail "the head comment lacks its kinds or its $2"
    [[ $2 != trigger ]] || read -ra conditions <<<"$(head_comment "$source" under)"
    [[ $3 != pass ]] || status=0
    run $status "$LANEFUZZ" replay "$1" --target "$name" "${values[@]/#/--set=}" "${conditions[@]/#/--condition=}" \
        --backend "$BACKEND" --json
    verdict "${3// /|}"
}

gives "$target" trigger "$(head_comment "$source" kinds)"
gives "$target" usual pass
if [[ $1 != correct/* ]]; then
    gives "$target-fixed" trigger pass
    gives "$target-fixed" usual pass
fi
