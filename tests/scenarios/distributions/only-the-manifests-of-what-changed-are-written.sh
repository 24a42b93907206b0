#!/usr/bin/env bash
# A copy of site-packages has the other distributions' RECORDs byte for byte, a signature included.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/distributions/_site.sh"

site
touch site/{pkg,other}-1.dist-info/RECORD.jws
exits 0 elfisolate hide --match core_apart site -o copy
says 'pkg-1.dist-info: its signature RECORD.jws no longer holds'
diff -r {site,copy}/other-1.dist-info
same "$(listed site/pkg-1.dist-info)" "$(listed copy/pkg-1.dist-info)"
