#!/usr/bin/env bash
# As under xargs -P: every run succeeds, and none loses the work of another.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/formats/_installers.sh"

for n in 1 2 3 4 5 6; do
    giver w/p/lib$n.so f$n $n
done
wheel=p-1-py3-none-any.whl
all_added() { same '/1 /2 /3 /4 /5 /6' "$(dynamic RUNPATH "$1" | tr : '\n' | sort | xargs)"; }
for _ in 1 2 3; do
    rm -rf site out
    zips pack w $wheel plain
    cp -a w site
    printf '%s\n' site/p/*.so | xargs -n1 -P6 elfisolate hide --all --in-place
    manifests verify-record site/p-1.dist-info

    cp w/p/lib1.so .
    for input in $wheel lib1.so site; do
        seq 6 | xargs -P6 -I{} elfisolate set-runpath --add /{} --in-place "$input"
    done
    zips verify $wheel
    python3 -m zipfile -e $wheel out
    all_added out/p/lib1.so
    all_added lib1.so
    all_added site/p/lib1.so
    manifests verify-record site/p-1.dist-info
done
