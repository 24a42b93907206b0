#!/usr/bin/env bash
# Wherever in a file the string lies, and only that name. An exact --match overrules the guess.
source "$(dirname "$0")/_fixtures.sh"

widgets t/plugin.so
echo 'const char padding[SIZE] = {1};' > before.c
echo 'const char *name(void) { return "widget_open"; }' > name.c
echo 'const char more[SIZE] = {1};' > after.c
for bytes in 1 $((20 << 20)); do
    printer t/main 'call_in("plugin.so", ({ const char *name(void); name(); }))' -DSIZE=$bytes before.c name.c after.c "$HERE"
    exits 0 elfisolate hide --prefix widget_ t -o out$bytes --json
    json_is '[.kept[].symbols[]]' '["widget_open"]'
    same widget_open "$(exports_of_widgets out$bytes/plugin.so)"
    lazy_and_eager 7 out$bytes/main
done

exits 0 elfisolate hide --match widget_open t -o exact
prints -1 exact/main
