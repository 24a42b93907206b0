#!/usr/bin/env bash
# A renamed library is paired with its original, and every other difference is listed, whatever the two forms.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/packages/_fixtures.sh"
need zip

chain p
giver outside/libout.so.1 out_f 1
clib p/libmore.so 'int out_f(void); int more(void) { return out_f(); }' outside/libout.so.1
giver p/libsame.so same_f 1
echo kept > p/kept.txt
echo one > p/notes.txt
exits 0 elfisolate hide --private 'libdep*' --private 'libout*' --tag own --library-path outside p -o q
echo two > q/notes.txt
for side in p q; do
    tar czf $side.tar.gz -C $side .
    (cd $side && zip -qry ../$side.zip .)
done

for before in p p.tar.gz p.zip; do
    for after in q q.tar.gz q.zip; do
        exits 0 elfisolate diff $before $after --json
        json_is '[.files[] | "\(.before.file)>\(.after.file)"] | join(" ")' \
            'libdep.so.1.2>libdep-own.so.1.2 libmore.so>libmore.so null>libout-own.so.1 libtop.so>libtop.so'
        json_is '[.others[] | .after, .target]' '["libdep-own.so.1","libdep-own.so.1.2","notes.txt",null]'
        json_is .unchanged 2
    done
done
prints 'summary: no difference in 7 files' elfisolate diff p.zip p.tar.gz

exits 0 elfisolate diff q p --exclude '*.txt'
says 'removed libout-own.so.1' 'libdep-own.so.1.2 -> libdep.so.1.2'
lacks notes.txt

# A name that is chosen freely leaves only the build ID to go by.
exits 0 elfisolate set-soname --only 'libsame*' --name libother.so.2 p -o r
exits 0 elfisolate diff p r
says 'changed libsame.so -> libother.so.2'
