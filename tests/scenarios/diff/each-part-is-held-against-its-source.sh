#!/usr/bin/env bash
# A fused file, or a private copy, holds its sources' bytes. One changed byte shows in the part that has it.
source "$(dirname "$0")/../prelude.sh"

kinds outside/libdep.so.1 1 -Wl,--build-id
clib outside/libmark.so.1 'const char mark[] = "MARK"; int f(void) { return mark[0]; }' -Wl,--build-id=none
clib p/libtop.so 'int probe(void), f(void); int top(void) { return probe() + f(); }' outside/lib*.so.1
for command in hide fuse; do
    exits 0 elfisolate $command --private 'libdep*' --private 'libmark*' --library-path outside p -o $command
    exits 0 elfisolate diff --exit-code=content --library-path outside p $command
    says 'outside/libdep.so.1: code: the same bytes; data: the same bytes' "no edited file's code or data changed"
    exits 1 elfisolate diff --exit-code=content p $command
    says 'holds libdep.so.1: not compared' '2 sources not found'

    LC_ALL=C sed -i s/MARK/DARK/ $command/*
    exits 1 elfisolate diff --exit-code=content --library-path outside p $command --json
    json_is '[.files[].parts[] | select(.data.same and .code.same | not) | .name, .data.differing_bytes + .code.differing_bytes]' \
        '["libmark.so.1",1]'
done

# An edit of a fused file adds no part.
exits 0 elfisolate set-runpath --add /opt/x fuse -o later
exits 0 elfisolate diff --exit-code=content fuse later
lacks holds
