#!/usr/bin/env bash
# A keep file, a catalogue and a version script, in each of the ways in which editors save a text.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/classify/_names.sh"

plain() { cat; }
crlf() { sed 's/$/\r/'; }
with_bom() { printf '\xef\xbb\xbf' && cat; }
unterminated() { head -c -1; }
untidy() { printf '# A comment\n\n' && sed 's/$/  \t\n\n# Another/' && printf '\n\n'; }
utf16() { crlf | with_bom | iconv -f UTF-8 -t UTF-16LE; }

# leaves EXPORTS ARGUMENT... < TEXT   The arguments name the file `typed`.
leaves() {
    cat > text
    for way in plain crlf with_bom unterminated untidy utf16; do
        $way < text > typed
        elfisolate "${@:2}" libx.so
        same "$way: $1" "$way: $(exports isolated/libx.so | xargs)"
    done
}

library_of _ZN3foo1aEv bar_b keep
leaves '_ZN3foo1aEv keep' hide --all --keep-file typed <<'EOF'
foo::a()
k*p # why
EOF
leaves keep hide --origins typed --prefix foo:: <<'EOF'
[origins.foo]
namespaces = ["foo"]
prefixes = ["bar_"]
EOF
leaves bar_b@@V1 apply-script typed <<'EOF'
V1 {
global: bar_b;
local: *;
};
EOF

: > typed
exits 0 elfisolate hide --all --keep-file typed libx.so
says '--keep-file typed spares nothing'

printf '[origins.foo]\nnamespace = ["foo"]\n' > typed
refuses 2 elfisolate inspect --origins typed libx.so
says typed 'line 2' namespaces
