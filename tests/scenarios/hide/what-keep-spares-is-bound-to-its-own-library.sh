#!/usr/bin/env bash
# A kept symbol stays exported, but its library no longer takes another's definition of it.
source "$(dirname "$0")/../prelude.sh"

opener
kinds librival.so 2
kinds libown.so 1
prints -1 ./opener global=./librival.so local=./libown.so probe

elfisolate hide --prefix dep_ --keep dep_function --keep 'dep_tls*' libown.so
lazy_and_eager '1 1' ./opener global=./librival.so local=isolated/libown.so probe dep_function
