#!/bin/sh
# observe.sh FILE KIND   What readelf says of the parts that patchelf edits, and what the loader makes of the file.
readelf -W -h -l -d --dyn-syms "$1" 2> /dev/null | awk '
    /OS\/ABI|interpreter/ { print }
    /GNU_STACK/ { print "stack", $7 }
    /\(NEEDED\)/ { print "needed", ++needed, $NF }
    /\((SONAME|RPATH|RUNPATH|FLAGS|FLAGS_1|DEBUG)\)/ { $1 = ""; print }
    $1 ~ /^[0-9]+:$/ && $4 != "SECTION" { print "symbol", $4, $5, $7 == "UND", $8 }' | sort
for now in '' 1; do
    case $2 in
        library*) LD_BIND_NOW=$now ../../opener "local=./$1" api ;;
        program*) LD_BIND_NOW=$now "./$1" ;;
    esac 2> /dev/null
    echo "exit status $?"
done
