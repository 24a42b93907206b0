#!/usr/bin/env bash
# Each page's `sh` blocks run in order, among the files that testdata/docs/files.sh makes.
source "$(dirname "$0")/../prelude.sh"
slow
need cmake zip

# blocks LANGUAGE PAGE
blocks() { sed -n "/^\`\`\`$1\$/,/^\`\`\`/{/^\`\`\`/!p}" "$2"; }

[ "$(cat "$ROOT"/docs/*.md | count '^```sh$')" -ge 10 ]
for page in "$ROOT"/docs/*.md; do
    examples=$(blocks sh "$page")
    [ -n "$examples" ] || continue
    echo "$page"
    fresh
    blocks cmake "$page" > install.cmake
    for name in origins.toml elfisolate.toml pyproject.toml; do
        blocks "toml $name" "$page" > $name
        [ -s $name ] || rm $name
    done
    (
        source "$T/docs/files.sh"
        eval "$examples"
    )
done
