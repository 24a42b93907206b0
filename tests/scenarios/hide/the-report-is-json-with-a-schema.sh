#!/usr/bin/env bash
# The figures in the JSON are those of the files, and a failure is JSON too.
source "$(dirname "$0")/../prelude.sh"

shared_llvm x 1
shared_user x a

exits 0 elfisolate hide --origin llvm --tag t --json x/liba.so
json_is '[.schema, .tags[0]]' '[1,"t"]'
json_is '.files[1] | [.private, .output, .cross_check]' '[true,"isolated/libLLVM-t.so.1","passed"]'
json_is '.files[0].after.size' "$(size isolated/liba.so)"
json_is '.files[0].renamed' "$(readelf -W --dyn-syms isolated/liba.so | count '[.]t$')"

exits 1 elfisolate hide --origin ck --json x/liba.so
json_is '[.status, .error.file]' '[1,"x/liba.so"]'
