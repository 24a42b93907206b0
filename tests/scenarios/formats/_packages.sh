# shellcheck shell=bash
need python3
manifests() { python3 "$T/packages/manifests.py" "$@"; }

# payload FOLDER ARGUMENT...   Puts in FOLDER libtop.so.1.0 with its link. Its top() returns 7 from outside/libdep.so.1,
# which needs outside/libmore.so.1. The arguments go to libdep's link.
payload() {
    giver outside/libmore.so.1 more_f 7
    clib outside/libdep.so.1 'int more_f(void); int dep_f(void) { return more_f(); }' outside/libmore.so.1 "${@:2}"
    clib "$1/libtop.so.1" 'int dep_f(void); int top(void) { return dep_f(); }' outside/libdep.so.1 -Wl,-rpath,"$ORIGIN"
    mv "$1"/libtop.so.1{,.0}
    ln -s libtop.so.1.0 "$1/libtop.so.1"
}

# pack_conda FOLDER STEM   Makes STEM.conda and STEM.tar.bz2.
pack_conda() {
    tar cjf "$2.tar.bz2" -C "$1" info lib
    tar caf "info-$2.tar.zst" -C "$1" info
    tar caf "pkg-$2.tar.zst" -C "$1" lib
    echo '{"conda_pkg_format_version": 2}' > metadata.json
    zip -qm0 "$2.conda" metadata.json {pkg,info}"-$2.tar.zst"
}

# conda_install PREFIX PACKAGE...   With a package cache of its own, since every output has its input's name.
conda_install() {
    local cache
    cache=$(mktemp -d "$PWD/cache.XXXX")
    MAMBA_ROOT_PREFIX=$cache CONDA_PKGS_DIRS=$cache HOME=$cache \
        micromamba create -qy --no-rc --offline -p "$PWD/$1" "${@:2}"
}

# edit_index FOLDER FILTER   Changes a conda package's index.json with jq.
edit_index() {
    jq "$2" "$1/info/index.json" > index.new
    mv index.new "$1/info/index.json"
}

# pack_wheel FOLDER PLATFORM   Makes x-1-py3-none-PLATFORM.whl.
pack_wheel() {
    local files
    mkdir -p "$1/x-1.dist-info"
    printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-%s\n' "$2" > "$1/x-1.dist-info/WHEEL"
    mapfile -t files < <(find "$1" -type f ! -name RECORD ! -name METADATA -printf '%P\n')
    manifests write-record "$1/x-1.dist-info" "${files[@]}"
    (cd "$1" && zip -qrD "$OLDPWD/x-1-py3-none-$2.whl" .)
}

# control FOLDER NAME FIELD...   Makes the folder a Debian package of version 2.
control() {
    mkdir -p "$1/DEBIAN"
    printf '%s\n' "Package: $2" 'Version: 2' 'Architecture: all' 'Maintainer: none' "${@:3}" "Description: $2" \
        > "$1/DEBIAN/control"
    (cd "$1" && find usr -type f -exec md5sum {} + > DEBIAN/md5sums)
}
