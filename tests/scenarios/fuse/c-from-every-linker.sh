#!/usr/bin/env bash
# Every TLS model, IFUNCs, the order of initialisers and finalisers, and dlclose.
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/fuse/_chain.sh"
need ld.gold ld.lld ld.mold eu-elflint

for linker in bfd gold lld mold; do
    fuses -fuse-ld=$linker
done
fuses -mtls-dialect=gnu2 -Wl,-z,now,--hash-style=sysv
fuses -Wl,-z,pack-relative-relocs,-Bsymbolic,--hash-style=both
fuses -Wl,-z,norelro,-z,noseparate-code,-z,max-page-size=0x200000
[ "$(size isolated/libtop.so)" -lt 200000 ]
