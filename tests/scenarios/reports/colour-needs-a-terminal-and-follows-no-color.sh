#!/usr/bin/env bash
# `script` gives the command a terminal.
source "$(dirname "$0")/../prelude.sh"
need script

unset NO_COLOR CLICOLOR CLICOLOR_FORCE
export TERM=xterm
kinds libx.so 1

exits 0 script -qec 'elfisolate hide --all libx.so' /dev/null < /dev/null
says $'\e'
exits 0 env NO_COLOR=1 script -qec 'elfisolate hide --all libx.so' /dev/null < /dev/null
lacks $'\e'
exits 0 elfisolate hide --all libx.so
lacks $'\e'
