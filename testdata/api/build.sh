#!/bin/sh
# The libraries of the Rust API's examples.
set -e
library() { name=$1 source=$2; shift 2; echo "$source" | cc -shared -fPIC -xc - -xnone -Wl,-soname,"$name" -o "$name" "$@"; }
library libzstd.so.1 'int ZSTD_versionNumber(void) { return 1; }'
library libapp.so 'int ZSTD_versionNumber(void); int app(void) { return ZSTD_versionNumber(); }' libzstd.so.1 -Wl,-rpath,\$ORIGIN
library libother.so 'int ZSTD_versionNumber(void) { return 2; } int other(void) { return ZSTD_versionNumber(); }'
