#!/usr/bin/env bash
# --exit-code fails on any difference, and a mode, a link's target or a hard link is one.
source "$(dirname "$0")/../prelude.sh"
need zip

giver p/liba.so f 1
echo one > p/tool
ln p/tool p/again
ln -s tool p/link
tar cf p.tar -C p .
(cd p && zip -qry ../p.zip .)
for form in p.tar p.zip; do exits 0 elfisolate diff --exit-code p $form; done

cp -a p q
chmod 4755 q/liba.so
ln -sf again q/link
cp --remove-destination p/tool q/again
exits 0 elfisolate diff p.tar q
says "mode: 0$(stat -c %a p/liba.so) -> 4755" 'a link to again, and before to tool' 'changed again, hard links: 2 -> 1'
exits 1 elfisolate diff --exit-code p.zip q --json
json_is '[.files[0].mode[1], .others[].after]' '["4755","link"]'
exits 0 elfisolate diff --exit-code=content p q
giver q/liba.so f 2
exits 1 elfisolate diff --exit-code=content p q
echo junk > q/liba.so
exits 1 elfisolate diff --exit-code=content p q
rm q/liba.so
exits 1 elfisolate diff --exit-code=content p q

# A library may go into its user, and its copies with it.
cp p/liba.so p/liba.so.1
taker p/libuser.so 'f()' p/liba.so -Wl,-rpath,"$ORIGIN"
exits 0 elfisolate fuse --private 'liba*' p -o fused
rm fused/liba*
exits 0 elfisolate diff --exit-code=content p fused
