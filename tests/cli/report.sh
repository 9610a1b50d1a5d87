#!/usr/bin/env bash
# What becomes of a campaign's folder: a page, and a corpus.
source "$ROOT/tests/lib.sh"
folder='<b>out & about'
cp "$TARGETS/window" window
run 1 "$LANEFUZZ" fuzz window -o "$folder" --backend cpu --time 2s --jobs 1 --seed 1

run 0 "$LANEFUZZ" report "$folder" -o page.html --backend cpu --time 60s
holds page.html "class='fault'><i>[0-9]+</i> +tapered\[i\] = "
holds page.html '<rect class=fails [^>]*><title>[^<]*block.x=2'
holds page.html '<rect class=passes '
holds page.html '<path class=curve '
holds page.html '&lt;b&gt;out &amp; about'
lacks page.html '<b>out|<script|(src|href)='

run 0 "$LANEFUZZ" corpus add corpus "$folder" --expect --covering --backend cpu
ls corpus/out-of-bounds-*.case corpus/covering-*.case
run 0 "$LANEFUZZ" replay window corpus --backend cpu
says 'failed as expected'
run 0 "$LANEFUZZ" corpus add corpus "$folder" --covering --backend cpu
says '^0 new cases'

rm window
run 0 "$LANEFUZZ" report "$folder" -o page.html
holds page.html 'There are no maps'
run 2 "$LANEFUZZ" report corpus -o page.html
