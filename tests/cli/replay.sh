#!/usr/bin/env bash
# replay and minimize on a real target: the report, the exit codes and the messages.
source "$ROOT/tests/lib.sh"
ln -s "$TARGETS/window" "it's a window"
replay() {
    run "$1" "$LANEFUZZ" replay "${@:2}" --backend "$BACKEND"
}

printf '\xef\xbb\xbf[Values]\r\n  SIZE = 913 ; as typed\r\n  Channels=7\r\n\r\n  block.x = 96\r\n' >typed.case
run 0 "$LANEFUZZ" minimize "it's a window" typed.case -o "a \$small.case" --backend "$BACKEND"
sed -E 's/ on .*/ on DEVICE/; s/cu:[0-9]+/cu:LINE/; s/^ +[0-9]+ \|/LINE |/' stdout >report
diff - report <<'END' || fail "the report has changed"
out-of-bounds: read of 4 bytes, 0 bytes past the end of "samples" (1 float)
  in apply_window, window.cu:LINE, thread (1,0,0) of block (0,0,0)
LINE |     tapered[i] = samples[i] * taper[i % size];
  launch  <<<(1,1,1), (2,1,1)>>> on DEVICE
  values  size=1 channels=1 block.x=2   (minimized from size=913 channels=7 block.x=96)
  replay  lanefuzz replay 'it'\''s a window' 'a $small.case'
END
PATH=$(dirname "$LANEFUZZ"):$PATH run 1 bash -c "$(sed -n 's/^  replay  //p' report)"
says 'using the [cg]pu back end'
replay 0 "$TARGETS/window-fixed" ./*small.case
replay 0 "$TARGETS/window" ./*small.case --set Size=2
says '^pass: size=2 '

replay 1 "$TARGETS/window" --set block.x=3 --condition seed=5 --json
says '^\{"kind":"out-of-bounds","case":null,"ok":false,.*"values":\{"size":1,"channels":1,"block.x":3,.*"seed":"5"'
replay 0 "$TARGETS/window" --set colour=1
says 'warning: unused-value: .*colour'
replay 1 "$TARGETS/window" --set colour=1 --warnings-as-errors
printf '[case]\ntarget = taper\n[values]\n' >renamed.case
replay 2 "$TARGETS/window" renamed.case
says 'stale case: there is no target "taper"'
replay 0 "$TARGETS/window" renamed.case --target window
printf '[case]\ntarget = Partly_Unsupported\n[values]\n[finding]\nnotes = %0400d\n' 0 >long.case
replay 0 "$TARGETS/changing" long.case
replay 2 "$TARGETS/window" --set size=0
says 'size = 0 is out of range'

printf '[values]\nsize = 1,024\n' >comma.case
replay 2 "$TARGETS/window" comma.case
says 'comma.case, line 2: size takes one number'
for path in typed.case missing /bin/true "$ROOT"; do
    replay 2 "$path" typed.case
    says 'is not a built target .*lanefuzz build'
done
CUDA_VISIBLE_DEVICES='' run 2 "$LANEFUZZ" replay "$TARGETS/window" typed.case ./*small.case --backend gpu
[[ $(wc -l <stderr) == 1 ]] || fail "a missing GPU should give one message"
says 'backend cpu'
run 2 "$LANEFUZZ" replay "$TARGETS/window"
run 2 "$LANEFUZZ" replay "$TARGETS/window" typed.case --budget lots
run 2 "$LANEFUZZ" rerun
