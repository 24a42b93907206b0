#!/usr/bin/env bash
# Each mistake in a version script is named with its place.
source "$(dirname "$0")/../prelude.sh"

kinds libx.so 1

# rejects SCRIPT LINE:COLUMN CAUSE
rejects() {
    printf %b "$1" > script
    refuses 2 elfisolate apply-script script libx.so
    says "script:$2" "$3"
}
rejects 'V {\n  global: a\n};' 3:1 "expected ';'"
rejects 'V { a; } W;' 1:10 'no earlier node is named W'
rejects 'V { a; };\n{ b; };' 2:1 anonymous
rejects 'V { a; }; V { b; };' 1:11 twice
rejects 'V { a; };\nW { local: a; };' 2:12 'global in one node and local in another'
rejects 'V { extern "Ada" { a; }; };' 1:12 language
rejects 'V { a; /* b' 1:8 'never closed'
rejects 'V { f(int); };' 1:6 quotes
rejects '' 1:1 'end of the file'
