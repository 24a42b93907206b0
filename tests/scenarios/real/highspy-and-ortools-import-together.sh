#!/usr/bin/env bash
# Each wheel bundles a libhighs.so.1 of another version, so the second import fails.
source "$(dirname "$0")/../prelude.sh"
fetch HIGHS highs

install() { python3 -m pip install -q --no-index --no-compile --find-links "$HIGHS" --target site "$@"; }
ortools=ortools.linear_solver.pywraplp

# solve MODULE...   Imports them in this order, and maximises 3x for x up to 4.
solve() {
    PYTHONPATH=site python3 - "$@" <<'EOF'
import importlib, sys
for name in sys.argv[1:]:
    importlib.import_module(name)
import highspy
solver = highspy.Highs()
solver.silent()
solver.maximize(3 * solver.addVariable(ub=4))
print(solver.getObjectiveValue())
EOF
}

install highspy ortools
exits 1 solve highspy $ortools
says 'undefined symbol'
exits 1 solve $ortools highspy
says 'undefined symbol'
exits 1 elfisolate check "$HIGHS"/{highspy,ortools}-*.whl
says libhighs.so.1

elfisolate hide --private 'libhighs*' "$HIGHS"/highspy-1.15.1-*.whl
rm -r site/highspy*
install --no-deps isolated/*.whl
prints 12.0 solve highspy $ortools
prints 12.0 solve $ortools highspy
elfisolate check isolated/*.whl "$HIGHS"/ortools-*.whl

# The same for someone who has installed both, and knows only that the import fails.
rm -r site/highspy*
install --no-deps "$HIGHS"/highspy-1.15.1-*.whl
PYTHONPATH=site exits 0 elfisolate fix --run -- python3 -c "import highspy, $ortools"
says 'give highspy a private libhighs.so.1'
prints 12.0 solve highspy $ortools
prints 12.0 solve $ortools highspy
