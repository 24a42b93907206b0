#!/usr/bin/env bash
# It still holds after a rebuild in another folder, and accepts nothing new.
source "$(dirname "$0")/../prelude.sh"

build() {
    for n in "${@:3}"; do
        clib "$1/lib$n.so.$2" "int helper(void) { return $2; } int api_$n(void) { return helper(); }"
    done
}
build old 1 a b
exits 1 elfisolate check old
exits 0 elfisolate check old --write-baseline known.json
same 1 "$(jq .format known.json)"

build new 2 a b
exits 0 elfisolate check --strict new --baseline known.json
says 'the baseline accepts'
# As an editor on Windows saves it.
{ printf '\xef\xbb\xbf'; sed 's/$/\r/' known.json; } > windows.json
exits 0 elfisolate check new --baseline windows.json

build new 2 d
exits 1 elfisolate check new --baseline known.json
says libd.so.2
exits 0 elfisolate check old/liba.so.1 --baseline known.json
says 'no longer occur'

refuses 2 elfisolate check old --write-baseline old/liba.so.1
says 'would replace it'
echo '{"format": 2}' > later.json
refuses 2 elfisolate check old --baseline later.json
says 'format 2'
