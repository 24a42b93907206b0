#!/usr/bin/env bash
# One module is edited in place, and its sibling shares the library, as those of PyQt5 do.
source "$(dirname "$0")/_fixtures.sh"

clib site/pkg/lib/libcore.so.5 'int calls; int f(void) { return ++calls; }'
for module in a b; do taker site/pkg/$module.so 'f()' site/pkg/lib/libcore.so.5 -Wl,-rpath,"$ORIGIN/lib"; done
mkdir site/pkg-1.dist-info
printf '%s,,\n' pkg/{a.so,b.so,lib/libcore.so.5} pkg-1.dist-info/RECORD > site/pkg-1.dist-info/RECORD
printer main '(call_in(argv[1], "api"), call_in(argv[2], "api"))'
cp -r site no-record
rm -r no-record/*.dist-info
exits 0 elfisolate hide --private 'libcore*' no-record/pkg/a.so -o alone/
prints 1 ./main alone/a.so no-record/pkg/b.so

exits 0 elfisolate hide --private 'libcore*' --in-place site/pkg/a.so
says b.so
lazy_and_eager 2 ./main site/pkg/{a,b}.so
