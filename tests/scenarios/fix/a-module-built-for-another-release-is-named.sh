#!/usr/bin/env bash
# A module takes another package's structs through Python, and finds that their size has changed.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

giver site/arrays/libarrays.so f 1
for name in frames bystander; do
    clib "site/$name/lib$name.so" 'const char *api(void) { return "arrays.dtype"; }'
    package "$name" LOCAL "lib$name.so"
done
package arrays LOCAL libarrays.so
printf 'def fail(text):\n    raise ValueError(text)\n' >> site/frames/__init__.py
fix_of() { refuses 1 elfisolate fix --run -- python3 -c "import arrays, frames, bystander; $1"; }
changed='arrays.dtype size changed, may indicate binary incompatibility'

fix_of "frames.fail('$changed')"
says 'libframes.so was built for another release of arrays' 'release of arrays that frames was built against'
fix_of "print('A module that was compiled using Arrays 1.x cannot be run', flush=True); frames.fail('arrays.core failed to import')"
says 'libframes.so was built for another release of arrays'
fix_of "import warnings; warnings.warn('$changed'); frames.fail('arrays of incompatible shapes')"
says 'a reason of its own'
