#!/usr/bin/env bash
# Two packages have nothing in common but a header. Within each, the modules go on sharing its variable.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/proof/_fixtures.sh"

need python3
opener
for name in a1 a2 b1 b2; do
    cxx "site/${name:0:1}/$name.so" "$(counter $name)"
done
python3 "$T/packages/manifests.py" write-record site/a-1.dist-info a/a{1,2}.so
python3 "$T/packages/manifests.py" write-record site/b-1.dist-info b/b{1,2}.so
steps() { ./opener local="$1"/{a/a1,a/a2,b/b1,b/b2}.so a1 a2 b1 b2; }
lazy_and_eager '1 2 3 4' steps site

exits 0 elfisolate hide --prefix acme:: site
says 'separated packages that are installed apart'
lazy_and_eager '1 2 1 2' steps isolated/site
elfisolate hide --prefix acme:: --tag one site -o fixed
lazy_and_eager '1 2 1 2' steps fixed
