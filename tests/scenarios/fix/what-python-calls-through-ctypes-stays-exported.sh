#!/usr/bin/env bash
# Both packages bundle a C library, and call it from Python later than the traced command goes.
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/fix/_site.sh"
need zip unzip

# zz_package NAME VERSION PYTHON
zz_package() {
    clib "site/$1/lib$1.so" "void abort(void);
        int zz_state;
        void zz_init(void) { if (zz_state++) abort(); }
        $(for name in version a b c d; do echo "int zz_$name(void) { return $2; }"; done)
        int $1_start(void) { zz_init(); return zz_version() + zz_a() + zz_b() + zz_c() + zz_d(); }"
    echo "$3" > "site/$1/later.py"
    package "$1" GLOBAL "lib$1.so"
}
asks='from . import lib; version = lib.zz_version()'
start='assert (a.lib.a_start(), b.lib.b_start()) == (5, 10)'

works_in_both_orders() {
    lazy_and_eager "$2" python3 -c "import a, b; $start; $1"
    lazy_and_eager "$2" python3 -c "import b, a; $start; $1"
}

# One package calls it, so the other is edited.
for caller in a b; do
    rm -rf site
    zz_package a 1 "$([ $caller = b ] || echo "$asks")"
    zz_package b 2 "$([ $caller = a ] || echo "$asks")"
    exits 134 python3 -c "import a, b; $start"
    exits 0 elfisolate fix --run -- python3 -c "import a, b; $start"
    works_in_both_orders "import $caller.later" ''
done

rm -r site
zz_package a 1 "$asks"
zz_package b 2 "$asks"
mkdir wheels
for name in a b; do (cd site && zip -qr "../wheels/$name-1-py3-none-any.whl" "$name" "$name-1.dist-info"); done
both='import a.later, b.later; print(a.later.version, b.later.version)'
exits 0 elfisolate fix --run -- python3 -c "import a, b; $start"
works_in_both_orders "$both" '1 2'
records_are_right

exits 1 elfisolate check wheels/*.whl
lacks '--match zz_version'
exits 0 elfisolate fix wheels/*.whl -o fixed/
rm -r site
for wheel in fixed/*.whl; do unzip -q "$wheel" -d site; done
works_in_both_orders "$both" '1 2'
