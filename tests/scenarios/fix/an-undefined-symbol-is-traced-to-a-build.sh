#!/usr/bin/env bash
# Nothing in the process has a like name. Either another build of a library has it, or nothing ever will.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

giver site/old/libframes.so.14 f 1
clib site/web/libframes.so.14 'int f(void) { return 1; } int strict_headers(void) { return 2; }'
clib site/web/libweb.so 'int strict_headers(void); int api(void) { return strict_headers(); }' \
    site/web/libframes.so.14 -Wl,-z,now
package old LOCAL
package web LOCAL libweb.so
exits 0 env LD_LIBRARY_PATH="$PWD/site/web" python3 -c 'import web'
refuses 1 env LD_LIBRARY_PATH="$PWD/site/old" "$ELFISOLATE" check --run -- python3 -c 'import web'
says 'libweb.so imports 1 symbol that site/old/libframes.so.14 lacks'

clib site/codes/libcodes.so 'int a_macro(void); int api(void) { return a_macro(); }' -Wl,-z,now
package codes LOCAL libcodes.so
refuses 1 elfisolate fix --run -- python3 -c 'import codes'
says 'install another release or build of codes'
