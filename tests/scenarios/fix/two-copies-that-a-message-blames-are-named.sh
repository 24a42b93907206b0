#!/usr/bin/env bash
# Two packages each hide a copy of one library, so no symbol crosses. Only the message tells of them.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

for name in a b; do
    clib "site/$name/lib$name.so" 'const char *api(void) { return "libtree 2" "\0" "11tree_params"; }'
done
giver site/c/libc1.so f 1
giver site/c/libmap-0123abcd.so.2 f 1
giver site/d/libmap-4567abcd.so.3 g 1
package a LOCAL liba.so
package b LOCAL libb.so
package c LOCAL libc1.so libmap-0123abcd.so.2
package d LOCAL libmap-4567abcd.so.3
fix_of() { refuses 1 elfisolate fix --run -- python3 -c "import a, c, d, b; raise ImportError('$1')"; }

fix_of 'libtree library version mismatch'
says 'each have their own libtree' 'releases of b and a'
fix_of 'map.db comes from another MAP installation'
says 'each have their own libmap'
fix_of 'type "b_tree_params" is already registered!'
says 'libb.so and liba.so both register tree_params' 'separate processes'
fix_of 'libtree: no such node'
says 'a reason of its own'
fix_of 'size mismatch'
says 'a reason of its own'
