#!/usr/bin/env bash
# The second wheel overwrites a module of the first, whose other modules refuse it. Every symbol is there.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

giver site/kit/core.so release 1
package kit LOCAL core.so
echo "if lib.release() != 1: raise ImportError('not compatible with kit.core')" >> site/kit/__init__.py
exits 0 python3 -c 'import kit'

manifests write-record site/cad-1.dist-info kit/core.so
refuses 1 elfisolate fix --run -- python3 -c 'import kit; kit.lib.mistyped'
says 'a reason of its own'

giver site/kit/core.so release 2
exits 1 python3 -c 'import kit'
refuses 1 elfisolate fix --run -- python3 -c 'import kit'
says 'cad and kit both install site/kit/core.so' 'uninstall both'
