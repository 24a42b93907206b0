#!/usr/bin/env bash
# Its GOT depends on the order of .dynsym, which an edit changes.
source "$(dirname "$0")/../prelude.sh"
need mips-linux-gnu-ld

printf '.globl f\nf: nop\n' | mips-linux-gnu-as -KPIC -o f.o
mips-linux-gnu-ld -shared f.o -o libf.so

refuses 2 elfisolate hide --all libf.so
says libf.so MIPS 'not supported'
