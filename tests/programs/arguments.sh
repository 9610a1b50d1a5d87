#!/usr/bin/env bash
# Drawn values reach a program as they are, and a bad placeholder is named.
source "$ROOT/tests/programs/lib.sh"
program=$built/scenes

# gives ARGUMENT TEXT SETTING...
gives() {
    local settings=("${@:3}")
    run 1 "$LANEFUZZ" replay "${settings[@]/#/--set=}" --backend cpu -- "$program" "$1"
    grep -Fxq -- "no scene <$2>" stderr || fail "the program did not get $2"
}

gives '--size={n:-5..5}x{n}' '--size=-3x-3' n=-3
gives '{ x : 0.5 .. 2 }' 1.25 x=1.25
gives '{{{n:007,8}}}' '{007}' n=7
# shellcheck disable=SC2016 # No shell may expand it.
gives '{mode:fast,$(touch made); b}' '$(touch made); b' mode=__touch_made___b
gives '{mode:fast,exact}' exact mode=exact
[[ ! -e made ]] || fail "an argument went through a shell"

run 2 "$LANEFUZZ" replay --set n=5 --backend cpu -- "$program" '{n:4,8}'
says "not in the placeholder's list"
run 2 "$LANEFUZZ" replay --set n=5 --backend cpu -- "$program" '{m}'
says 'no number "m"'

while IFS='|' read -r argument message; do
    run 2 "$LANEFUZZ" fuzz -o out --backend cpu -- "$program" "$argument"
    says "$message"
done <<'END'
{n:9..1}|range is empty
{n:1..x}|a number on each side
{n:5}|a range such as
{n:1,,2}|item of the list is empty
{n:1..9|no partner
{:1..9}|a name has
{n:1..9}{n:1..9}|name is taken
{n}|needs a range
plain|no argument has a placeholder
END
[[ ! -e out ]] || fail "a refused command has made its folder"
run 2 "$LANEFUZZ" fuzz -o out -- ./missing '{n:1..9}'
says "cannot run ./missing"
