#!/usr/bin/env bash
# Every link in the manual leads to a page and a heading that exist, and the README lists every page.
source "$ROOT/tests/lib.sh"

# anchors PAGE: as GitHub derives them from the headings.
anchors() {
    sed -n 's/^#\+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

for page in "$ROOT/README.md" "$ROOT"/docs/*.md; do
    [[ $page != */docs/* ]] || holds "$ROOT/README.md" "\(docs/${page##*/}\)"
    # shellcheck disable=SC2016 # Code, in blocks and between backticks, has no links.
    awk '/^```/ { is_code = !is_code } !is_code { gsub(/`[^`]*`/, ""); print }' "$page" | grep -Eo '\]\([^):]+\)' | sed "s|^](|$page |; s|)$||" || true
done >links
holds links '\.md#'

while read -r page link; do
    file=${link%%#*}
    file=$(dirname "$page")/${file:-${page##*/}}
    [[ -e $file ]] || fail "$page links to $link, which does not exist"
    [[ $link != *#* ]] || anchors "$file" | grep -Fx -- "${link#*#}" >/dev/null || fail "$page links to $link, which is no heading"
done <links
