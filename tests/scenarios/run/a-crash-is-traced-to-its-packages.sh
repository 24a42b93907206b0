#!/usr/bin/env bash
# Only the trace shows that a package asks for RTLD_GLOBAL. The report names both packages.
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/fix/_site.sh"

llvm_package flow 1 GLOBAL
llvm_package kernel 2 LOCAL
job='print("from the job", flush=True); import flow, kernel'
exits 134 python3 -c "$job"

refuses 1 elfisolate check --run -- python3 -c "$job"
says 'fault (llvm): flow and kernel: libflow.so captures' 'killed by SIGABRT' "fix --run -- python3 -c 'print("
same 0 "$(count -x 'from the job' "$STDOUT")"
same 1 "$(count -x 'from the job' "$STDERR")"
[ "$(wc -l < "$STDOUT")" -lt 20 ]

exits 1 elfisolate check --json --run -- python3 -c "$job"
json_is '[.run.signal, .findings[0].packages]' '[6,["flow","kernel"]]'

exits 0 elfisolate check --strict --run -- python3 -c 'import flow' ''
says '0 faults, 0 warnings; the command succeeded'
