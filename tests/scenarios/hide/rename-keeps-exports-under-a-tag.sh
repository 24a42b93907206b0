#!/usr/bin/env bash
# `rename` isolates as `hide` does, and leaves each symbol to be found under its new name.
source "$(dirname "$0")/../prelude.sh"

opener
static_user a 1
static_user b 2

elfisolate rename --origin llvm --tag v1 liba.so
coexist isolated/liba.so ./libb.so
prints 1 ./opener local=isolated/liba.so _ZN4llvm7versionEv.v1
