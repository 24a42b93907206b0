#!/usr/bin/env bash
# Two libraries that each hold a static LLVM clash, until `hide` has run on one of them.
source "$(dirname "$0")/../prelude.sh"

opener
static_user a 1
static_user b 2

exits 134 ./opener global=./liba.so local=./libb.so
says 'registered more than once'
# Even under RTLD_LOCAL, they count in one UNIQUE variable.
prints '1 2' ./opener local=./liba.so local=./libb.so a_contexts b_contexts
differ '' "$(crossings liba local=./liba.so local=./libb.so)"

exits 0 elfisolate hide --prefix llvm:: liba.so
says 'whole origin llvm' isolated/liba.so
coexist isolated/liba.so ./libb.so
