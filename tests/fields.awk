# Turns JSON, given as one token a line without the colons, into a line PATH=VALUE for each scalar. The tests that
# need a GPU run where there is no jq.

function unquoted(token) {
    if (token ~ /^"/)
        token = substr(token, 2, length(token) - 2)
    gsub(/\\"/, "\"", token)
    return token
}

/^[[{]$/ { is_list[++depth] = $0 == "["; key[depth] = 0; wants_key = !is_list[depth]; next }
/^[]}]$/ { depth--; wants_key = 0; next }
/^,$/ { if (is_list[depth]) key[depth]++; else wants_key = 1; next }
wants_key { key[depth] = unquoted($0); wants_key = 0; next }
depth > 0 {
    path = key[1]
    for (i = 2; i <= depth; i++)
        path = path "." key[i]
    print path "=" (keep_quotes ? $0 : unquoted($0))
}
