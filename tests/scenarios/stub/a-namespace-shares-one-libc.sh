#!/usr/bin/env bash
# One heap, one errno and one stdout, with a preloaded malloc too, and plugins in a global scope of their own.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/stub/_trials.sh"

libc_is_shared
exits 0 env LD_DEBUG=files ./main
same 1 "$(count 'calling init: .*/libc.so.6' "$STDERR")"

# A kernel before 3.17 has no memfd_create.
program without-memfd '#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int argc, char **argv) {
    struct sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_memfd_create, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | ENOSYS), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, 2, &(struct sock_fprog){4, steps})) return 1;
    return execv(argv[1], argv + 1);
}'
prints 'program library end' env LD_DEBUG=files ./without-memfd ./main
says 'file=/tmp/elfisolate-'

# Memory of this allocator would end libc's own `free`.
clib libshifted.so '#include <string.h>
void *__libc_malloc(size_t), *__libc_realloc(void *, size_t); void __libc_free(void *);
void *malloc(size_t n) { return (char *)__libc_malloc(n + 48) + 48; }
void *calloc(size_t a, size_t b) { return memset((char *)__libc_malloc(a * b + 48) + 48, 0, a * b); }
void *realloc(void *p, size_t n) { return p ? (char *)__libc_realloc((char *)p - 48, n + 48) + 48 : malloc(n); }
void free(void *p) { if (p) __libc_free((char *)p - 48); }'
prints 'program library end' env LD_PRELOAD="$PWD/libshifted.so" ./main

# With two libcs, the twelfth namespace would fail for want of static TLS.
fresh
opener
steps=()
for n in {1..14}; do
    clib "t/lib$n.so" "#include <stdlib.h>
int f$n(void) { return atoi(\"$n\"); }"
    steps+=("local=namespace/lib$n.so" "f$n")
done
stub_as namespace t/*
prints "$(echo {1..14})" ./opener "${steps[@]}"
