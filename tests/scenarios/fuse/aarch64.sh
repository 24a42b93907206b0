#!/usr/bin/env bash
# Both dialects of TLS, and pages of 4 and 64 KB, under qemu.
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/fuse/_chain.sh"
need aarch64-linux-gnu-g++ ld.lld eu-elflint

on_machine aarch64-linux-gnu aarch64
mkdir tools
ln -s "$(command -v ld.lld)" tools
fuses -mtls-dialect=trad -fuse-ld=gold
fuses -Btools -fuse-ld=lld
fuses -mbranch-protection=standard
QEMU_PAGESIZE=65536 behaves_the_same isolated/libtop.so
SOURCE=link.cpp fuses
