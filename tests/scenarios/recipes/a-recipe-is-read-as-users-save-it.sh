#!/usr/bin/env bash
# In pyproject.toml, in a folder of its own, or from a Windows editor. A mistake gets its line.
source "$(dirname "$0")/../prelude.sh"

clib libx.so 'int f(void) { return 1; } int g(void) { return 2; }'
printf '[tool.elfisolate]\n[[tool.elfisolate.edit]]\ncommand = "hide"\nmatch = ["g"]\n' > pyproject.toml
exits 0 elfisolate apply libx.so -o pyproject/
same f "$(exports pyproject/libx.so)"

mkdir ci
echo '{ global: f; local: *; };' > ci/x.map
printf '[[edit]]\r\ncommand = "apply-script"\r\nscript = "x.map"\r\n' > plain
for encoding in UTF-8 UTF-16; do
    iconv -t $encoding plain > ci/r.toml
    exits 0 elfisolate apply --recipe ci/r.toml libx.so -o $encoding/
    same f "$(exports $encoding/libx.so)"
done

printf '[[edit]]\ncommand = "hide"\nprefx = "g"\n' > ci/r.toml
refuses 2 elfisolate apply --recipe ci/r.toml libx.so
says 'line 3' prefx prefix
echo 'version = 2' > ci/r.toml
refuses 2 elfisolate apply --recipe ci/r.toml libx.so
printf '[[edit]]\ncommand = "set-needed"\nremove = "libc.so.6"\n[[edit]]\ncommand = "hide"\nmatch = "g"\n' > ci/r.toml
refuses 2 elfisolate apply --recipe ci/r.toml libx.so
says 'line 5' 'cannot follow a set-needed'

printf '[[edit]]\ncommand = "hide"\nmatch = "f"\n' >> pyproject.toml
refuses 2 elfisolate apply libx.so
says 'line 5' '[[tool.elfisolate.edit]]'
printf 'in-place = true\n[[edit]]\ncommand = "hide"\nmatch = "f"\n' > ci/r.toml
refuses 2 elfisolate apply --recipe ci/r.toml libx.so
says 'line 1' 'command line' 'apply --in-place'
