#!/usr/bin/env bash
# Two libraries define helper(). `check` fails in just those scopes in which one gets the other's.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/check/_cures.sh"

opener
for n in 1 2; do
    clib lib$n.so "int helper(void) { return $n; } int f$n(void) { return helper(); }"
done

prints '1 2' ./opener local=./lib1.so local=./lib2.so f1 f2
exits 0 elfisolate check opener --local lib1.so --local lib2.so

prints '1 1' ./opener global=./lib1.so local=./lib2.so f1 f2
exits 1 elfisolate check opener --global lib1.so --local lib2.so

prints '1 2' ./opener global=./lib1.so deep=./lib2.so f1 f2
exits 0 elfisolate check opener --global lib1.so --deepbind lib2.so

prints '2 2' ./opener local=./lib1.so global=./lib2.so f1 f2
exits 1 elfisolate check opener --local lib1.so --global lib2.so
says 'lazy call'

each_cure_works '1 2' elfisolate check lib1.so lib2.so -- ./opener global=./lib1.so local=./lib2.so f1 f2
