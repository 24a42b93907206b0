#!/usr/bin/env bash
# Nodes, tags, suffixes and library names that a linker, a demangler or the loader could not use.
source "$(dirname "$0")/../prelude.sh"

kinds libx.so 1

# is_unusable REASON ARGUMENT...
is_unusable() {
    refuses 2 elfisolate "${@:2}" libx.so
    says unusable "$1"
}
is_unusable empty add-version --all --node ''
is_unusable 'could not name it' add-version --all --node 'A B'
is_unusable 'start it with a letter' add-version --all --node 1.0
is_unusable 'could not name it' hide --all --version-node a@b
is_unusable empty hide --all --tag ''
is_unusable demangle rename --all --tag a-b
is_unusable empty set-soname --suffix ' '
is_unusable 'file name' set-soname --suffix ../x
is_unusable 'no folder' set-soname --name ../libx.so
is_unusable empty set-needed --add ''
