#!/usr/bin/env bash
# Each part asks the kernel about its own RELRO, from its first initialiser on.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fuse/_chain.sh"
need ld.lld ld.mold

cat > part.c <<'C'
#include <fcntl.h>
#include <unistd.h>
static void *const table[2048] = {(void *)table};
static int variable = 1, at_start;
// The kernel says EFAULT where a write would fault.
static int is_writable(const void *place) { return read(open("/dev/zero", O_RDONLY), (void *)place, 1) == 1; }
__attribute__((constructor)) static void start(void) { at_start = is_writable(table + 1000); }
int NEXT(void);
int SELF(void) {
    int own = at_start + is_writable(table + 1000) + is_writable(start) + !is_writable(&variable);
    return 10 * NEXT() + 1 + own;
}
C
stays_protected() {
    lib libbase.so part.c -DSELF=base -DNEXT=nothing -xc - -xnone "$@" <<< 'int nothing(void) { return 0; }'
    lib libtop.so part.c -DSELF=top -DNEXT=base libbase.so -Wl,-rpath,"$ORIGIN" "$@"
    opener
    prints 11 "${RUN[@]}" ./opener local=./libtop.so top
    elfisolate fuse --private 'libbase*' libtop.so
    lazy_and_eager 11 "${RUN[@]}" ./opener local=isolated/libtop.so top
}
for linker in bfd lld mold; do
    stays_protected -fuse-ld=$linker
done
(on_musl && stays_protected)
on_machine aarch64-linux-gnu aarch64
stays_protected
QEMU_PAGESIZE=65536 prints 11 "${RUN[@]}" ./opener local=isolated/libtop.so top
