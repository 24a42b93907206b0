#!/usr/bin/env bash
# A step's include and exclude are the flags, whether or not another step takes the files that it leaves out.
source "$(dirname "$0")/../prelude.sh"

clib t/libx.so.1 'int f(void) { return 1; } int g(void) { return 2; }'
taker t/libu.so 'f()' t/libx.so.1 -Wl,-rpath,"$ORIGIN"
opener
for_all='set-runpath --add /opt/x'

recipe 'hide --match f --exclude libu.so'
refuses 1 elfisolate apply t -o out --json
json_is .error.code import-lost
for step in 'hide --match f' 'set-soname --suffix r'; do
    recipe "$step --exclude libu.so" "$for_all"
    refuses 1 elfisolate apply t -o out
    says t/libu.so 'leaves it out'
done

# A user does without the new version, and without the path that is part of another edit.
recipe 'add-version --node A --all --exclude libu.so' 'add-version --node B --match g' 'hide --match g --runpath /opt/y --include libx*'
exits 0 elfisolate apply t -o versioned
same 0 "$(nm -D versioned/libu.so | count f@A)"
same "$ORIGIN" "$(dynamic RUNPATH versioned/libu.so)"
lazy_and_eager 1 ./opener local=versioned/libu.so api

cp -a t damaged
head -c 900 t/libx.so.1 > damaged/bad.so
recipe 'hide --match g --exclude bad.so' "$for_all --exclude bad*"
exits 0 elfisolate apply damaged -o passed
cmp damaged/bad.so passed/bad.so

recipe 'set-soname --suffix r' "$for_all --include libx-r.so.1"
exits 0 elfisolate apply --strict t -o renamed
same /opt/x "$(dynamic RUNPATH renamed/libx-r.so.1)"
recipe 'set-soname --suffix r' "$for_all --include liby.so"
refuses 1 elfisolate apply --strict t -o out

# A private copy is a file of the package for the steps after it.
mkdir user && cp t/libu.so user
recipe 'hide --private libx* --tag a --library-path t' "$for_all --include libu.so"
exits 0 elfisolate apply user -o copied
same '' "$(dynamic RUNPATH copied/libx-a.so.1)"

# So only one of two users takes the library in.
taker t/libv.so 'g()' t/libx.so.1 -Wl,-rpath,"$ORIGIN"
recipe 'set-soname --suffix r --only libv*' 'fuse --private libx* --exclude libv-r.so'
exits 0 elfisolate apply t -o fused
same '0 1' "$(dynamic NEEDED fused/libu.so | count libx) $(dynamic NEEDED fused/libv-r.so | count libx)"
