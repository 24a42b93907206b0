# shellcheck shell=bash disable=SC2154
# What a scenario can assert. `run`, `exits`, `refuses` and `prints` record a command's output, and `says`, `lacks`,
# `no_warnings`, `json` and `json_is` look at the latest record:
#
#   refuses 1 elfisolate hide --origin llvm libuser.so
#   says 'outside the set' 'liba.so as an input'

# run COMMAND...   Runs it whether it fails or not, and sets $STATUS. Its output is in the files $STDOUT and $STDERR.
STDOUT=$harness/stdout STDERR=$harness/stderr
run() {
    local on_error runner=$BASHPID
    on_error=$(trap -p ERR)
    latest=${LD_BIND_NOW:+LD_BIND_NOW=1 }$*
    # `COMMAND || STATUS=$?` would switch errexit off inside a COMMAND that is a function.
    trap - ERR
    set +e
    (set -e; "$@") > "$STDOUT.$runner" 2> "$STDERR.$runner"
    STATUS=$?
    set -e
    eval "$on_error"
    mv "$STDOUT.$runner" "$STDOUT"
    mv "$STDERR.$runner" "$STDERR"
}

# said   Prints both streams of the latest record.
said() { cat "$STDOUT" "$STDERR"; }

# exits STATUS COMMAND...
exits() {
    run "${@:2}"
    [ "$STATUS" = "$1" ] || fail "$latest" "exited with $STATUS, not $1:" "$(said)"
}

# fails COMMAND...   Any status but 0. Use it for `! COMMAND`, which errexit ignores.
fails() {
    run "$@"
    [ "$STATUS" != 0 ] || fail "$latest" "succeeded:" "$(said)"
}

snapshot() {
    find . -printf '%p %y %l\n' | sort
    find . -type f -exec cksum {} + | sort
}

# refuses STATUS COMMAND...   As `exits`, and the working folder must be left as it was.
refuses() {
    local before changes
    before=$(snapshot)
    exits "$@"
    changes=$(diff <(echo "$before") <(snapshot) || true)
    [ -z "$changes" ] || fail "$latest" "left something behind:" "$changes"
}

# prints EXPECTED COMMAND...   It succeeds, and this is all of its standard output.
prints() {
    exits 0 "${@:2}"
    [ "$(< "$STDOUT")" = "$1" ] || fail "$latest" "should print: $1" "but printed:  $(said)"
}

# lazy_and_eager EXPECTED COMMAND...   As `prints`, under both kinds of binding.
lazy_and_eager() {
    LD_BIND_NOW='' prints "$@"
    LD_BIND_NOW=1 prints "$@"
}

# says TEXT...   Each occurs on one of the two streams.
says() {
    local text output
    output=$(said)
    for text; do
        [[ $output = *"$text"* ]] || fail "$latest" "did not say '$text':" "$output"
    done
}

# lacks TEXT...   None occurs on either stream.
lacks() {
    local text output
    output=$(said)
    for text; do
        [[ $output != *"$text"* ]] || fail "$latest" "said '$text':" "$output"
    done
}

# no_warnings   Nothing went to standard error.
no_warnings() {
    [ ! -s "$STDERR" ] || fail "$latest" "warned:" "$(< "$STDERR")"
}

# json FILTER   Prints what jq makes of the standard output: strings bare, all else on one line.
json() { jq -rc "$@" "$STDOUT"; }

# json_is FILTER EXPECTED
json_is() {
    local got
    got=$(json "$1")
    [ "$got" = "$2" ] || fail "$latest" "$1 should be: $2" "but is: $got"
}

# same EXPECTED ACTUAL, differ ONE OTHER   Compare two strings.
same() { [ "$1" = "$2" ] || fail "expected: $1" "but got:  $2"; }
differ() { [ "$1" != "$2" ] || fail "both are: $1"; }

# count GREP-ARGUMENT...   As `grep -c`, but finding none is no failure.
count() { grep -c "$@" || [ $? = 1 ]; }

complaints() {
    { readelf -aW "$1" 2>&1 > /dev/null || true; eu-elflint --gnu-ld "$1" 2>&1 || true; } |
        sed -E '/No errors|non-default visibility/d; s/\([^)]*\)//g; s/ *(0x[0-9a-f]+|[0-9]+)//g' | sort -u
}

# lint INPUT OUTPUT   readelf and eu-elflint have nothing to say of OUTPUT that they do not say of INPUT.
lint() {
    local new
    new=$(comm -13 <(complaints "$1") <(complaints "$2"))
    [ -z "$new" ] || fail "new complaints about $2:" "$new"
}
