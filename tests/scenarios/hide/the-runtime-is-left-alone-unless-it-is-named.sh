#!/usr/bin/env bash
# --all and wildcards spare the allocator, libc's names, OpenMP and the entry points of modules.
source "$(dirname "$0")/../prelude.sh"

left_by() {
    elfisolate hide "$@" libx.so > /dev/null
    exports isolated/libx.so | xargs
}

names=(malloc strlen _Znwm omp_get_num_threads PyInit_x JNI_OnLoad own)
clib libx.so "$(printf 'void %s() {}\n' "${names[@]}")" -w -Wl,--no-as-needed -lc
prints 'JNI_OnLoad PyInit_x _Znwm malloc omp_get_num_threads strlen' left_by --all
prints 'JNI_OnLoad PyInit_x _Znwm omp_get_num_threads' left_by --match '*' --match malloc --match strlen
