#!/usr/bin/env bash
# After the command that it suggests, nothing is left to suggest.
source "$(dirname "$0")/../prelude.sh"

shared_llvm x 1
shared_user x a

exits 0 elfisolate inspect x/liba.so
says SONAME "RUNPATH $ORIGIN" STB_GNU_UNIQUE unclassified
said | grep '^  llvm .*libLLVM.so.1$'

exits 0 eval "$(said | sed -n 's/^next: //p')"
says 'private copy'
exits 0 elfisolate inspect isolated/liba.so
says 'no known origin is bundled'

exits 0 elfisolate inspect --list --match '*version()' x/liba.so
says 'import  llvm  owner  llvm::version()' 'selected: 0 exports, 1 import'
