#!/usr/bin/env bash
# Programs rely on the fields in testdata/schema-1.txt. A field may be added there; none may change or go.
source "$(dirname "$0")/../prelude.sh"

# shellcheck disable=SC2016
shape='def shape($path):
    if type == "object" then to_entries[] | .key as $key | .value | shape("\($path).\($key)")
    elif type == "array" and length > 0 then .[] | shape("\($path)[]")
    else "\($path):\({array: "list", boolean: "bool"}[type] // type)"
    end;'

# keeps_its_fields REPORT ARGUMENT...
keeps_its_fields() {
    run elfisolate "$2" --json "${@:3}"
    json_is .schema 1
    json "$shape shape(\"$1\")" | sort -u > fields
    grep "^$1" "$T/schema-1.txt" | sort > promised
    prints '' comm -23 promised fields
}

shared_llvm tree 1
shared_user tree a
static_user b 2
gcc -c -xc - -o tree/x.o <<< 'int x;'
keeps_its_fields edit hide --origin llvm --version-node NODE tree
keeps_its_fields inspect inspect --list --origin llvm tree/liba.so libb.so
keeps_its_fields check check --bindings tree/liba.so libb.so
keeps_its_fields fix fix --dry-run tree/liba.so libb.so
opener
keeps_its_fields cure fix --run -- ./opener global=tree/liba.so local=./libb.so
keeps_its_fields undo undo .
keeps_its_fields failure inspect absent.so
