#!/usr/bin/env bash
# conda lists a hash for a link too, also where the link is another package's.
source "$(dirname "$0")/../prelude.sh"
mkdir -p env/conda-meta
giver env/lib/libu.so.1.2 f 7
ln -s libu.so.1.2 env/lib/libu.so.1
ln -s libu.so.1 env/lib/libu.so
digest() { sha256sum < env/lib/libu.so | cut -c-64; }
# record NAME FILE...
record() {
    jq -n --arg name "$1" --arg hash "$(digest)" '{name: $name, files: $ARGS.positional,
        paths_data: {paths: [$ARGS.positional[] | {_path: ., sha256_in_prefix: $hash}]}}' --args "${@:2}" \
        > "env/conda-meta/$1-1-0.json"
}
record u lib/libu.so.1.2 lib/libu.so.1
record u-devel lib/libu.so

old=$(digest)
exits 0 elfisolate set-runpath --add /opt/x --in-place env/lib/libu.so.1.2
differ "$old" "$(digest)"
same "$(digest)" "$(jq -r '.paths_data.paths[].sha256_in_prefix' env/conda-meta/* | sort -u)"
test -L env/lib/libu.so.1
