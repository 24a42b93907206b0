#!/usr/bin/env bash
# As in PyQt5, the other users of a library belong to another distribution, within the same Python package.
source "$(dirname "$0")/_fixtures.sh"

clib site/pkg/qt/libcore.so.5 'int calls; int f(void) { return ++calls; }'
clib site/pkg/qt/libgui.so.5 'int f(void); int g(void) { return f(); }' site/pkg/qt/libcore.so.5 -Wl,-rpath,"$ORIGIN"
taker site/pkg/plugins/offscreen.so 'f()' site/pkg/qt/libcore.so.5 -Wl,-rpath,"$ORIGIN/../qt"
taker site/pkg/a.so 'f() + g()' site/pkg/qt/lib{core,gui}.so.5 -Wl,-rpath,"$ORIGIN/qt"
touch site/pkg/__init__.py
mkdir site/{pkg,qt}-1.dist-info
printf '%s,,\n' pkg/{a.so,__init__.py} > site/pkg-1.dist-info/RECORD
printf '%s,,\n' pkg/qt/lib{core,gui}.so.5 pkg/plugins/offscreen.so > site/qt-1.dist-info/RECORD
printer main '(call_in(argv[1], "api"), call_in(argv[2], "api"))'
prints 3 ./main site/pkg/{a,plugins/offscreen}.so

refuses 1 elfisolate hide --private 'libcore*' --in-place site/pkg/a.so
says 'add to the inputs: site/pkg;'
exits 0 elfisolate hide --private 'libcore*' --in-place site/pkg/a.so site/pkg
lazy_and_eager 3 ./main site/pkg/{a,plugins/offscreen}.so
