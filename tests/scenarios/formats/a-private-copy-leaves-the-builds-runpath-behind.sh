#!/usr/bin/env bash
# libdep was linked with a RUNPATH into its build tree. Its copy in a package keeps only what may exist elsewhere.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/formats/_packages.sh"

payload p -Wl,-rpath,"$PWD/outside:/opt/vendor/lib"
tar cf p.tar p
for command in hide fuse; do
    exits 0 elfisolate "$command" --private 'libdep*' --library-path outside p.tar
    says 'it now needs libmore.so.1'
    grep -q /opt/vendor/lib isolated/p.tar
    same 0 "$(count -a "$PWD" isolated/p.tar)"
done

# A plain folder is for this machine, and goes on finding libmore.
opener
exits 0 elfisolate hide --private 'libdep*' --library-path outside p
prints 7 ./opener local=isolated/p/libtop.so.1 top
