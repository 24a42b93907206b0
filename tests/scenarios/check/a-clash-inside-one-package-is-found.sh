#!/usr/bin/env bash
# A module that loads two LLVMs out of its own wheel, and a registry under a tagged name.
source "$(dirname "$0")/../prelude.sh"

opener
static_user a 1
static_user b 2
mkdir -p wheel/pkg wheel/pkg-1.dist-info
mv lib[ab].so wheel/pkg
giver wheel/pkg/m.so PyInit_m 0 -Wl,--no-as-needed,-rpath,"$ORIGIN" wheel/pkg/lib[ab].so
touch wheel/pkg-1.dist-info/RECORD
(cd wheel && zip -qr ../pkg-1.whl .)
exits 134 ./opener local=wheel/pkg/m.so

exits 1 elfisolate check pkg-1.whl
says 'fault (llvm): pkg: liba.so captures'
elfisolate fix pkg-1.whl
unzip -q isolated/pkg-1.whl -d fixed
lazy_and_eager '1 2' ./opener local=fixed/pkg/m.so a_version b_version

shared_llvm x 1
shared_user x a -DOPTION
shared_user x b -DOPTION
elfisolate rename --origin llvm x -o renamed
exits 134 ./opener local=renamed/liba.so local=renamed/libb.so
exits 1 elfisolate check --strict renamed
says 'both register options'
elfisolate fix x -o separated
lazy_and_eager '1 1' ./opener local=separated/liba.so local=separated/libb.so a_version b_version
