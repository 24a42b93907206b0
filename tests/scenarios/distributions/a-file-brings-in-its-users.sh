#!/usr/bin/env bash
# Editing one library of an installed distribution edits its users there, and its copies, and nothing else.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/distributions/_site.sh"

opener
site
cp -a site before
prints 8 ./opener global=site/other/libcore2.so.1 local=site/pkg/python/_m.so answer

exits 0 elfisolate hide --prefix core_ site/pkg/libcore.so.1
says 'its copy cannot replace it in pkg' site/pkg/python/_m.so --in-place

exits 0 elfisolate hide --prefix core_ --in-place site/pkg/libcore.so.1
says site/pkg/python/_m.so
lazy_and_eager 7 ./opener global=site/other/libcore2.so.1 local=site/pkg/python/_m.so answer
cmp site/pkg/libcore.so{,.1}
cmp site/pkg/libcore.so.1{,.2}
cmp {before,site}/pkg/libapart.so
diff -r {before,site}/other
diff -r {before,site}/other-1.dist-info
same "$(listed before/pkg-1.dist-info)" "$(listed site/pkg-1.dist-info)"
