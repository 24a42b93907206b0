# shellcheck shell=bash
# The trials that a stub must pass on each loader. Each builds t/libreal.so, which a program finds through the link
# `chosen`, and first shows what the program prints with the library itself.
source "$ROOT/tests/scenarios/machines/_toolchain.sh"

MODES=(plain namespace)

# pair SOURCE FLAG...   The library and ./main, from one file of testdata/stub/.
pair() {
    local compiler=$CC
    [[ $1 != *.cpp ]] || compiler=$CXX
    rm -rf t plain namespace
    CC=$compiler lib t/libreal.so -DLIBRARY "$T/stub/$1" -pthread "${@:2}"
    $compiler -o main "$T/stub/$1" t/libreal.so -pthread -Wl,-rpath,"$ORIGIN/chosen" -Wl,--as-needed "${@:2}"
}

# stub_as MODE ARGUMENT...   Writes the stub to the folder MODE.
stub_as() {
    local flags=()
    [ "$1" = plain ] || flags=(--namespace)
    exits 0 elfisolate stub "${flags[@]}" "${SEARCH[@]}" -o "$1/" "${@:2}"
}
SEARCH=()

# stubbed_prints EXPECTED ARGUMENT...   ./main prints it with the library, and with each kind of stub.
stubbed_prints() {
    local folder
    for folder in t "${MODES[@]}"; do
        [ -d "$folder" ] || stub_as "$folder" t/libreal.so
        ln -sfn "$folder" chosen
        lazy_and_eager "$1" timeout 60 "${RUN[@]}" ./main "${@:2}"
    done
}

# is_well_formed STUB   eu-elflint only does not know the two notes.
is_well_formed() { same '' "$(complaints "$1" | sed -E "/note type.*'(FDO|elfisolate)'/d")"; }

first_calls_are_safe() {
    pair calls.c
    stubbed_prints right variadic
    stubbed_prints right registers
    stubbed_prints right errno
    SLOW=1 stubbed_prints right race
    SLOW=1 stubbed_prints right fork
}

libc_is_shared() {
    pair libc.c -ldl -lm -Wl,-rpath,"$ORIGIN"
    clib t/libfirst.so 'int base(void); int first(void) { return base() + 1; }'
    clib t/libsecond.so 'int first(void); int second(void) { return first() + 1; }'
    stubbed_prints 'program library end'
}

exceptions_cross() {
    pair exceptions.cpp "$@"
    stubbed_prints 'outward unwinding1 through 0 1 <greeting>'
}
