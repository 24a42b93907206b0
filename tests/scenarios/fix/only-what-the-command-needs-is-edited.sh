#!/usr/bin/env bash
# Two pairs of packages clash, and the command fails over one pair alone, whichever is tried first.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

packages_with_one_total
clib site/c/libc1.so 'int which(void) { return 1; } int run(void) { return which(); }'
clib site/d/libd.so 'int which(void) { return 2; } int go(void) { return which(); }'
package c GLOBAL libc1.so
package d LOCAL libd.so
before=$(cat site/[ab]/*.so | cksum)

for order in 'a, b, c, d' 'c, d, a, b'; do
    job=(python3 -c "import $order; exit(d.lib.go() != 2)")
    exits 0 elfisolate fix --run -- "${job[@]}"
    says 'not cured: a and b'
    same "$before" "$(cat site/[ab]/*.so | cksum)"
    exits 0 "${job[@]}"
    exits 0 elfisolate undo site
done
