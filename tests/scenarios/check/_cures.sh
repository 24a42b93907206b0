# shellcheck shell=bash
# cures CHECK...   Prints the distinct commands that a check suggests. There must be one.
cures() {
    run "$@" --json
    json -e '[.findings[].cure | strings] | unique[]'
}

# Puts each file of isolated/ in the place of the original, and a new private copy beside its user.
install_outputs() {
    local file original folder copies=()
    for file in isolated/*; do
        original=$(find . -name "$(basename "$file")" ! -path './isolated/*')
        if [ -z "$original" ]; then
            copies+=("$file")
        else
            mv "$file" "$original"
            folder=$(dirname "$original")
        fi
    done
    [ ${#copies[@]} = 0 ] || mv "${copies[@]}" "$folder"
}

# each_cure_works EXPECTED CHECK... -- USE...   Tries each cure that CHECK suggests, on the files as they are now.
# After each, the check is clean and USE prints EXPECTED.
each_cure_works() {
    local expected=$1 check=() cure suggested
    shift
    while [ "$1" != -- ]; do
        check+=("$1")
        shift
    done
    shift

    suggested=$(cures "${check[@]}")
    cp -a . ../uncured
    while read -r cure; do
        exits 0 eval "$cure"
        [ ! -d isolated ] || install_outputs
        exits 0 "${check[@]}" --strict
        prints "$expected" "$@"
        fresh
        cp -a ../uncured/. .
    done <<< "$suggested"
    rm -r ../uncured
}
