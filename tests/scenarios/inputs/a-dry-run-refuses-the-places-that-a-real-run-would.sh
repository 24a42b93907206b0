#!/usr/bin/env bash
# A dry run that passes means that the real one can write.
source "$(dirname "$0")/../prelude.sh"

giver a/libu.so f 1
giver b/libu.so g 1

refuses_both_places() {
    refuses 2 elfisolate hide --all a/libu.so b/libu.so "$@"
    says 'two outputs'
    refuses 2 elfisolate hide --all a/libu.so -o b/libu.so/x "$@"
    says 'b/libu.so: is not a folder'
}
refuses_both_places
refuses_both_places --dry-run
