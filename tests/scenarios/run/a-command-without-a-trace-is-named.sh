#!/usr/bin/env bash
# Where there is no loader to watch, or we may not watch, saying "0 faults" would be a lie.
source "$(dirname "$0")/../prelude.sh"
need strace

program static 'int main(void) {}' -static
refuses 2 elfisolate check --run -- ./static
says 'left no trace' 'check PROGRAM'
refuses 2 elfisolate fix --run -- ./absent
says 'cannot run it'
refuses 2 strace -f -o /dev/null elfisolate check --run -- touch ran
says 'was not run' ptrace

exits 1 elfisolate check --run -- sh -c 'exit 3'
says 'exited with status 3' 'no clash'
exits 1 elfisolate check --strict --run -- sh -c 'exit 3'
