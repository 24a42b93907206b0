#!/usr/bin/env bash
# Nothing is restored over a newer file, from a damaged original, or outside the folder.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

llvm_package a 1 GLOBAL
llvm_package b 2 LOCAL
before=$(snapshot)
exits 0 elfisolate fix --json --run -- python3 -c 'import a, b'
edited=$(json '.edits[0].files[0].output')
layer=site/.elfisolate-undo/1
cp -a site ../fixed
again() {
    rm -r site
    cp -a ../fixed site
}

echo >> "$edited"
refuses 1 elfisolate undo site
says "$edited: has changed since" "rm -r $layer"

again
echo >> "$layer/old-0"
refuses 2 elfisolate undo site
says damaged

for change in '.format = 2' '.changes[0].path = "../outside"' '.changes = 1'; do
    again
    jq "$change" "../fixed/${layer#site/}/record.json" > "$layer/record.json"
    refuses 2 elfisolate undo site
    says record.json
done

# The record holds no absolute path.
again
mv site moved
elfisolate undo moved
mv moved site
same "$before" "$(snapshot)"
