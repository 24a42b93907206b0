#!/usr/bin/env bash
# A scenario that breaks an assertion fails, names its line, and keeps its folder. One that passes leaves nothing.
source "$(dirname "$0")/../prelude.sh"

scenario() {
    printf 'source %q\n%s\ntrue\n' "$ROOT/tests/scenarios/prelude.sh" "$1" > inner.sh
    TMPDIR=$PWD/kept bash inner.sh
}

mkdir kept
exits 0 scenario 'touch file; prints a echo a; says a; lacks b; no_warnings; refuses 1 false'
CI='' exits 77 scenario 'need no-such-tool'
prints '' ls kept

while read -r mistake; do
    CI=1 exits 1 scenario "touch evidence; $mistake"
    says 'at inner.sh:2' "kept in $PWD/kept/"
    rm kept/*/work/evidence
    rm -r kept/*
done <<'EOF'
false | true
[ -z "$(false)" ]
f() { false; true; }; exits 0 f
exits 1 true
fails true
refuses 0 touch litter
prints a echo b
lazy_and_eager '' sh -c 'echo $LD_BIND_NOW'
run echo a; says a b
run echo a; lacks b a
run sh -c 'echo a >&2'; no_warnings
run echo '{"a": 1}'; json_is .a 2
same a b
differ a a
need no-such-tool
EOF

# A tool that nobody asked for with `need` skips too, even where its status is thrown away.
# shellcheck disable=SC2016
CI='' exits 77 scenario 'same a "$(no-such-tool)"'
says 'no-such-tool is not installed'
QUICK=1 CI=1 exits 77 scenario slow
QUICK='' CI=1 exits 0 scenario slow
