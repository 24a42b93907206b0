#!/usr/bin/env bash
# A copy brings its package's constraints along. No dependency is dropped, and __glibc is not raised unasked.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/formats/_packages.sh"

depends() { jq -c .depends "$1/info/index.json"; }
# installed NAME LIBRARY DEPENDS
installed() {
    jq -n "{name: \"$1\", version: \"3.1\", depends: $3, files: [\"lib/$2\"]}" > "env/conda-meta/$1-3.1-0.json"
}

payload p/lib
manifests write-conda p top
edit_index p '.depends = ["dep >=1"]'
hide=(elfisolate hide --private 'libdep*' p)

refuses 1 "${hide[@]}" --library-path outside
says "--depends 'libmore.so.1=PACKAGE >=VERSION'"
exits 0 "${hide[@]}" --library-path outside --depends 'libmore.so.1=more >=2,<3' -o named
prints '["dep >=1","more >=2,<3"]' depends named
exits 0 "${hide[@]}" --library-path outside --force -o forced
says warning: libmore.so.1
prints '["dep >=1"]' depends forced

mkdir -p env/conda-meta
mv outside env/lib
installed more libmore.so.1 '[]'
installed dep libdep.so.1 '["more >=3,<4.0a0", "unrelated"]'
for command in hide fuse; do
    exits 0 elfisolate $command --private 'libdep*' --library-path env/lib p -o $command
    no_warnings
    prints '["dep >=1","more >=3,<4.0a0"]' depends $command
done

# Its package forgot to say so.
installed dep libdep.so.1 '[]'
exits 0 "${hide[@]}" --library-path env/lib -o forgot
prints '["dep >=1","more >=3.1"]' depends forgot

# What else its package depends on says nothing of a library that no package has.
rm env/conda-meta/more-*
installed dep libdep.so.1 '["unrelated"]'
refuses 1 "${hide[@]}" --library-path env/lib
says "--depends 'libmore.so.1=PACKAGE >=VERSION'"
refuses 2 "${hide[@]}" --library-path env/lib --depends 'libmore.so.1=more (>= 2)'

add=(elfisolate set-needed --add libmore.so.1 --library-path env/lib p)
refuses 1 "${add[@]}"
exits 0 "${add[@]}" --depends libmore.so.1=more -o added
prints '["dep >=1","more"]' depends added

# getrandom came with glibc 2.25.
clib env/lib/libdep.so.1 'long getrandom(void *, long, int); int dep_f(void) { return getrandom(0, 0, 0); }'
edit_index p '.depends = ["__glibc >=2.17,<3.0.a0"]'
refuses 1 "${hide[@]}" --library-path env/lib
says env/lib/libdep.so.1 'needs glibc 2.25' '__glibc >=2.17'
exits 0 "${hide[@]}" --library-path env/lib --depends 'libc.so.6=__glibc >=2.25' -o raised
prints '["__glibc >=2.17,<3.0.a0","__glibc >=2.25"]' depends raised
edit_index p '.depends = ["__glibc >=2.28,<3.0.a0"]'
exits 0 "${hide[@]}" --library-path env/lib -o enough
prints '["__glibc >=2.28,<3.0.a0"]' depends enough
