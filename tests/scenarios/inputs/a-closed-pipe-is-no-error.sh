#!/usr/bin/env bash
# `elfisolate inspect --list | head` ends quietly.
source "$(dirname "$0")/../prelude.sh"

first_line() { elfisolate inspect --list "$(g++ -print-file-name=libstdc++.so.6)" | head -1; }

exits 0 first_line
no_warnings
