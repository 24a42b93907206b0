#!/usr/bin/env bash
# No dlopen fails, since Python asks ldconfig first.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fix/_site.sh"

mkdir -p site/scanner
cat > site/scanner/__init__.py <<'EOF'
from ctypes.util import find_library

def load():
    if not find_library("barcodes9"):
        raise ImportError("Unable to find the Barcodes9 shared library\nSee the guide:\n  INSTALL.txt")

def check():
    raise ValueError("a library of shapes is empty")
EOF
exits 1 python3 -c 'import scanner; scanner.load()'
refuses 1 elfisolate fix --run -- python3 -c 'import scanner; scanner.load()'
says 'site/scanner/__init__.py asks find_library for libbarcodes9.so' "install the system's package"

refuses 1 elfisolate fix --run -- python3 -c 'import scanner; scanner.check()'
says 'a reason of its own'
lacks 'asks find_library'

# `pip install --prefix` has put it beside the package, without the name that the linker looks for.
giver prefix/lib/libbarcodes9.so.2 f 1
install -D site/scanner/__init__.py prefix/lib/python3/site-packages/scanner/__init__.py
export PYTHONPATH=prefix/lib/python3/site-packages
refuses 1 elfisolate fix --run -- python3 -c 'import scanner; scanner.load()'
says 'make a link libbarcodes9.so to prefix/lib/libbarcodes9.so.2'
ln -s libbarcodes9.so.2 prefix/lib/libbarcodes9.so
exits 0 env LD_LIBRARY_PATH="$PWD/prefix/lib" python3 -c 'import scanner; scanner.load()'
