#!/usr/bin/env bash
# A run may be repeated, but a second user may not take over the first one's private copy by choosing its tag.
source "$(dirname "$0")/../prelude.sh"

shared_llvm x 1
shared_user x a -DOPTION
shared_user x b

elfisolate hide --origin llvm --tag t x/liba.so
elfisolate hide --origin llvm --tag t x/liba.so
refuses 1 elfisolate hide --origin llvm --tag t x/libb.so
says 'private copy of isolated/liba.so'
