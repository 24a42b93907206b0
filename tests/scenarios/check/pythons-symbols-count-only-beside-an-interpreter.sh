#!/usr/bin/env bash
# A module leaves Py* undefined. Given an interpreter, `check` can tell whether that one has them.
source "$(dirname "$0")/../prelude.sh"
need /usr/bin/python3

kinds libk.so 1
lib native.abi3.so "$T/wheel/module.c" libk.so -Wl,-rpath,"$PWD"
cp native.abi3.so native.cpython-36m-x86_64-linux-gnu.so
clib odd.so 'void PyNothing_Such(void); void f(void) { PyNothing_Such(); }'

elfisolate check native.cpython* odd.so
elfisolate check /usr/bin/python3 --local native.abi3.so
exits 1 elfisolate check /usr/bin/python3 --local odd.so
says PyNothing_Such
exits 1 elfisolate check /usr/bin/python3 --local native.cpython*
says 'built for Python 3.6'
