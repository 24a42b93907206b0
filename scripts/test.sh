#!/usr/bin/env bash
# Installs what the tests need, on Debian 12 for x86-64, and runs the linters, the tests and each kind of install.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(
    attr binutils binutils-mips-linux-gnu bsdutils bzip2 clang cmake curl elfutils g++ g++-aarch64-linux-gnu gdb git jq
    libc++-dev libc++abi-dev libmsgpack-cxx-dev lld llvm mold musl-tools python3 python3-cffi python3-dev python3-pip python3-venv
    qemu-user shellcheck strace time valgrind
    libarchive-tools pkgconf unzip util-linux xz-utils zip zstd
    gcc-{i686-linux-gnu,arm-linux-gnueabihf,powerpc64le-linux-gnu,riscv64-linux-gnu,s390x-linux-gnu}
    libc6-dev-{i386,armhf,ppc64el,riscv64,s390x}-cross
)
if command -v apt-get > /dev/null; then
    as_root=()
    [ $EUID = 0 ] || as_root=(sudo)
    installed=$(dpkg-query -Wf '${db:Status-Status}\n' "${packages[@]}" 2> /dev/null | grep -cx installed || true)
    # scripts/fetch needs the package lists too.
    if [ "$installed" != ${#packages[@]} ] || [ -z "$(apt-cache madison libamd-comgr2)" ]; then
        "${as_root[@]}" apt-get -qq update
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${packages[@]}" > /dev/null
    fi
fi

PATH=$PATH:$(scripts/fetch tools)/env/bin
command -v micromamba > /dev/null || PATH=$PATH:$(scripts/fetch micromamba)/env/bin
# Downloads overlap the build. A test whose download fails says so itself.
scripts/fetch comgr pocl llvm19 host conda-comgr amd-llvm glibc-2.17 glibc-2.28 highs numpy musl-cxx \
    ppc64 loongarch64 new-loaders wheel-tools installers cxx-debug dwz cython > /dev/null 2>&1 &

# CI builds once, from nothing, and nobody debugs the result.
[ -z "${CI:-}" ] || export CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=0

lint_scripts() {
    mapfile -t shell_scripts < <(grep -l '^#!/usr/bin/env bash' .ci/run scripts/*)
    shellcheck "${shell_scripts[@]}" testdata/{api/build,docs/files}.sh testdata/patchelf/*.sh
    # One at a time: shellcheck follows a sourced file only if it is in the same batch.
    find tests/scenarios -name "*.sh" -print0 | xargs -0 -n 1 shellcheck
    ruff check --no-cache --isolated --select E4,E7,E9,F,B,I,UP scripts/{bench,fuse-chains,sweep,sweep-fuse} testdata
    for script in scripts/{bench,fuse-chains,sweep,sweep-fuse}; do mypy --strict --cache-dir target/mypy "$script"; done
}
# rustc checks the crate on one core, which leaves the other to these.
(
    renice -n 19 $BASHPID > /dev/null
    lint_scripts
) &
linting=$!

cargo fmt --check
rustfmt --check --edition 2024 tests/fuzz/parsers.rs testdata/wheel/maturin/src/lib.rs
cargo clippy --locked --all-targets -- -D warnings
cargo clippy --locked --lib --no-default-features -- -D warnings

# The unit tests compile the whole crate once more, and run in seconds without optimisation.
cargo test --locked --lib --config profile.dev.package.elfisolate.opt-level=0
# Many tests wait for a download or a timeout, so a third keeps two cores busy.
cargo test --locked --test '*' -- --include-ignored --test-threads $(($(nproc) + 1))
cargo test --locked --doc
scripts/test-install.sh
wait $linting
wait
