#!/usr/bin/env bash
# The loader unites UNIQUE symbols by name alone, so a node would not separate them.
source "$(dirname "$0")/../prelude.sh"

opener
static_user a 1
static_user b 2
prints '1 2' ./opener local=./libb.so local=./liba.so a_contexts b_contexts

elfisolate add-version --node A --origin llvm liba.so
prints '1 1' ./opener local=./libb.so local=isolated/liba.so a_contexts b_contexts
