#!/usr/bin/env bash
# The commands are taken from --help, so a new one cannot be forgotten.
source "$(dirname "$0")/../prelude.sh"

elfisolate --help | sed -n '/^Commands:/,/^$/s/^  \([a-z-]\+\) .*/\1/p' | grep -vx help > commands
[ "$(wc -l < commands)" -ge 10 ]

elfisolate manual man
while read -r command; do
    exits 0 elfisolate "$command" --help
    says Example "  elfisolate $command "
    grep -q '^.SH SYNOPSIS' "man/elfisolate-$command.1"
done < commands

elfisolate completions bash > elfisolate.bash
source ./elfisolate.bash
COMP_WORDS=(elfisolate set-so)
COMP_CWORD=1
_elfisolate elfisolate set-so elfisolate
same set-soname "${COMPREPLY[*]}"
