# shellcheck shell=bash
# install_prefix   Builds p/, an install prefix with one of everything, and beside it ./opener and a foreign libb.so.
install_prefix() {
    local long_folder
    long_folder=p/share/$(seq -s- 50)
    mkdir -p p/{bin,share/empty,debug} "$long_folder"
    opener
    static_user b 2

    shared_llvm p/lib 1
    shared_user p/lib a
    program p/bin/tool 'int a_version(), printf(const char *, ...); int main() { printf("%d", a_version()); }' \
        p/lib/liba.so -Wl,-rpath,"$ORIGIN/../lib"
    cp libb.so "$long_folder/no-extension"
    seq 9 > p/share/Tensile.dat

    mv p/lib/libLLVM.so.1 p/lib/libLLVM.so.1.0
    ln -s libLLVM.so.1.0 p/lib/libLLVM.so.1
    ln -s libLLVM.so.1 p/lib/libLLVM.so
    ln -s ../lib/libLLVM.so.1.0 p/share/llvm
    ln -s missing p/share/dangling
    ln p/lib/liba.so p/lib/liba-again.so
    ln p/share/Tensile.dat p/share/linked.dat

    # What looks like a library and is none: a linker script, an object, a debug file and code for a GPU.
    echo 'INPUT(liba.so)' > p/lib/libscript.so
    gcc -c -DID=1 "$T/kinds/kinds.c" -o p/lib/object.o
    objcopy --only-keep-debug libb.so p/debug/libb.debug
    cp libb.so p/lib/kernel.hsaco
    printf '\xe0' | dd of=p/lib/kernel.hsaco bs=1 seek=18 conv=notrunc status=none

    chmod 640 p/share/Tensile.dat
    chmod 555 p/lib/liba.so
    chmod 750 p/share
    find p -exec touch -hd '2001-02-03 04:05' {} +
}

# chain FOLDER ARGUMENT...   libtop.so, whose top() returns 7 from dep_f() in libdep.so.1.2, by the link libdep.so.1.
chain() {
    giver "$1/libdep.so.1" dep_f 7
    mv "$1"/libdep.so.1{,.2}
    ln -s libdep.so.1.2 "$1/libdep.so.1"
    clib "$1/libtop.so" 'int dep_f(void); int top(void) { return dep_f(); }' "$1/libdep.so.1" "${@:2}" \
        -Wl,-rpath,"$ORIGIN"
}

export WHEEL=sample-1-cp38-abi3-linux_x86_64.whl

# unpacked_wheel   Builds in w/ the content of $WHEEL, whose module needs outside/libkinds.so.1.
# It also puts wheel, auditwheel and maturin on the PATH.
unpacked_wheel() {
    fetch TOOLS tools
    PATH=$PATH:$TOOLS/env/bin
    mkdir -p w/sample w/sample-1.dist-info
    touch w/sample/__init__.py
    seq 20000 > w/sample/'data, 1.txt'
    printf 'Metadata-Version: 2.1\nName: sample\nVersion: 1\n' > w/sample-1.dist-info/METADATA
    printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: cp38-abi3-linux_x86_64\n' > w/sample-1.dist-info/WHEEL
    kinds outside/libkinds.so.1 1
    lib w/sample/native.abi3.so "$T/wheel/module.c" outside/libkinds.so.1 -Wl,-rpath,"$ORIGIN"
}

# answer_of WHEEL   Installs it in site/, imports its module, and prints what the library answers.
answer_of() {
    rm -rf site
    pip install -q --disable-pip-version-check --no-index --target site "$1"
    PYTHONPATH=site python3 -c 'from sample import native; print(native.answer)'
}
