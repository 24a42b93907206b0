#!/usr/bin/env bash
# A glob leaves the runtime's names alone, and the refusal gives the exact name that would select one.
source "$(dirname "$0")/../prelude.sh"

clib liba.so 'void *malloc(unsigned long size) { return 0; } int api(void) { return 0; }' -w

refuses 1 elfisolate hide --match 'mall*' liba.so
says 'left alone' '--match malloc'
elfisolate hide --match malloc liba.so
prints api exports isolated/liba.so
