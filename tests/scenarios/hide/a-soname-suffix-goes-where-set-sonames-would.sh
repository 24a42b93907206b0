#!/usr/bin/env bash
# In a package it passes over plugins and Python modules, and --only narrows it.
source "$(dirname "$0")/../prelude.sh"

giver t/liba.so.1 dep_a 1
giver t/libb.so.1 dep_b 1
clib t/libmodule.so 'int dep_c; void *PyInit_libmodule(void) { return 0; }'
giver t/plugin.so dep_d 1

elfisolate hide --prefix dep_ --soname-suffix x t -o all
prints 'liba-x.so.1 libb-x.so.1 libmodule.so plugin.so' sh -c 'cd all && echo *'
elfisolate hide --prefix dep_ --soname-suffix x --only 'libb*' t -o one
prints 'liba.so.1 libb-x.so.1 libmodule.so plugin.so' sh -c 'cd one && echo *'
refuses 2 elfisolate hide --prefix dep_ --only 'libb*' t
