#!/usr/bin/env bash
# Its place is guessed from the inputs. Exporting all of its names spoils the guess.
source "$(dirname "$0")/../prelude.sh"

opener
for n in {1..3000}; do echo "int a_rather_long_name_that_takes_some_room_$n = $n;"; done > names.c
clib libdep.so 'const char table[20 << 20] = {[(20 << 20) - 1] = 6}; int f(void) { return table[sizeof table - 1]; }' names.c
taker libuser.so 'f()' libdep.so -Wl,-rpath,"$ORIGIN"

elfisolate fuse --private 'libdep*' libuser.so -o guessed.so
elfisolate fuse --private 'libdep*' libuser.so -o moved.so --keep 'a_rather*'
same 3001 "$(exports moved.so | wc -l)"
rm libdep.so
for file in guessed.so moved.so; do
    prints 6 ./opener local=./$file api
    strip $file
    prints 6 ./opener local=./$file api
done
