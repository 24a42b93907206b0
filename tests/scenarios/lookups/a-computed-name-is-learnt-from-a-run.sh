#!/usr/bin/env bash
# No file holds the name, so the edit takes --run, and tries the command on its result.
source "$(dirname "$0")/_fixtures.sh"

widgets t/plugin.so
printer t/main '({ char name[32]; sprintf(name, "%s_%s", argv[1], argv[2]); call_in("plugin.so", name); })' "$HERE"
exits 0 elfisolate hide --prefix widget_ t -o blind
prints -1 blind/main widget open

refuses 2 elfisolate hide --prefix widget_ t -o out --run -- t/main widget open
says --in-place
# shellcheck disable=SC2016
refuses 1 elfisolate hide --prefix widget_ --in-place t --run -- sh -c 'nm -D t/plugin.so | grep -q "_inner$"'

exits 0 elfisolate hide --prefix widget_ --in-place t --run -- t/main widget open
same widget_open "$(exports_of_widgets t/plugin.so)"
lazy_and_eager 7 t/main widget open
