#!/usr/bin/env bash
# DT_AUXILIARY (-f) and DT_FILTER (-F) name a library as DT_NEEDED does.
source "$(dirname "$0")/../prelude.sh"

opener
giver t/libimpl.so.1 api 2
for kind in f F; do
    giver t/lib$kind.so api -1 -Wl,-$kind,libimpl.so.1,-rpath,"$ORIGIN"
done

elfisolate set-soname --suffix x --only 'libimpl*' t
for filter in {t,isolated/t}/lib{f,F}.so; do
    lazy_and_eager 2 ./opener local="$filter" api
done
