#!/usr/bin/env bash
# A plugin gets its library through its program's RPATH, among 2 files or 400.
source "$(dirname "$0")/_fixtures.sh"

giver dep/libdep.so f 7
taker t/plugins/z.so 'g()' dep/libdep.so -xc <(echo 'int f(void); int g(void) { return f(); }')
printer t/z-main 'call_in(argv[1], "api")' "-Wl,--disable-new-dtags,-rpath,$ORIGIN/../dep"
printer other 'call_in(argv[1], "api")'
giver other.so other 1
for more in 0 200; do
    for n in $(seq $more); do
        { cat other; echo "$n"; } > "t/a$n"
        { cat other.so; echo "$n"; } > "t/plugins/a$n.so"
    done
    exits 0 elfisolate hide --match g t -o far/out$more
    lazy_and_eager 7 far/out$more/z-main far/out$more/plugins/z.so
done
cmp far/out0/z-main far/out200/z-main
