#!/usr/bin/env bash
# A tool such as jdupes makes hard links of texts that only happen to be the same.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/distributions/_site.sh"

for name in a b; do
    giver t/$name/pkg/libdep.so.1 f 7
    manifests write-record t/$name/pkg-1.dist-info pkg/libdep.so.1
done
ln -f t/{a,b}/pkg-1.dist-info/RECORD
echo 'Libs: -l:libdep.so.1' > t/a/pkg/dep.pc
ln t/a/pkg/dep.pc t/a/example.so.txt
ln t/{a,b}/pkg/dep.pc
cp -a t original

for edited in a b; do
    for form in folder in-place tarball; do
        rm -rf t out
        cp -a original t
        edit=(elfisolate set-soname --suffix new --include "$edited/*")
        case $form in
        folder) exits 0 "${edit[@]}" t -o out ;;
        in-place) exits 0 "${edit[@]}" --in-place t && mv t out ;;
        tarball)
            tar cf t.tar --sort=name --exclude '*.txt' -C t a b
            exits 0 "${edit[@]}" --in-place t.tar
            mkdir out
            tar xf t.tar -C out
            ;;
        esac
        for name in a b; do
            library=libdep.so.1
            [ $name != $edited ] || library=libdep-new.so.1
            [[ $(listed out/$name/pkg-1.dist-info) = *pkg/$library* ]] || fail "$form: $name does not list $library"
            same "Libs: -l:$library" "$(< out/$name/pkg/dep.pc)"
        done
    done
done
