#!/usr/bin/env bash
# A program that asked for JSON gets it, even if its command line is wrong.
source "$(dirname "$0")/../prelude.sh"

exits 2 elfisolate hide --json --bogus libu.so
json_is .status 2
