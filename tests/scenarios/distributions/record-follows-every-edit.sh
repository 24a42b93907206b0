#!/usr/bin/env bash
# RECORD is right after an edit of a file, of a package's folder or of all of site-packages, so pip leaves nothing.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/distributions/_site.sh"

site
giver outside/libdep.so.1 dep_f 3
clib site/pkg/_n.so 'int dep_f(void); int answer(void) { return dep_f(); }' outside/libdep.so.1
mapfile -t names < <(manifests verify-record site/pkg-1.dist-info)
manifests write-record site/pkg-1.dist-info "${names[@]}" pkg/_n.so
mv site before

for inputs in site site/pkg 'site/pkg/_n.so site/pkg/python'; do
    cp -a before site
    # shellcheck disable=SC2086
    exits 0 elfisolate hide --private 'libdep*' --tag own --library-path outside --in-place $inputs
    says pkg/libdep-own.so.1
    same "$(cd site && find pkg -type f | LC_ALL=C sort | paste -sd ' ')" "$(listed site/pkg-1.dist-info)"
    # pip writes CRLF, and every row keeps it.
    same 0 "$(count -v $'\r$' site/pkg-1.dist-info/RECORD)"
    rm -r site
done

# A copy of the tree has a right RECORD, and the original keeps its own.
exits 0 elfisolate set-soname --suffix x --only 'libcore*' before -o copy
same 'other/libcore2-x.so.1' "$(listed copy/other-1.dist-info)"
same 'other/libcore2.so.1' "$(listed before/other-1.dist-info)"

exits 0 elfisolate hide --private 'libdep*' --library-path outside --in-place copy/pkg/_n.so
PYTHONPATH=copy python3 -m pip uninstall -qy --break-system-packages pkg 2> /dev/null
same 'other other-1.dist-info' "$(cd copy && echo *)"

# Those who call us as patchelf write their own RECORD.
cp before/pkg-1.dist-info/RECORD .
elfisolate patchelf --set-rpath /x before/pkg/_n.so
cmp RECORD before/pkg-1.dist-info/RECORD
