# shellcheck shell=bash
need python3
zips() { python3 "$T/packages/zips.py" "$@"; }
manifests() { python3 "$T/packages/manifests.py" "$@"; }

# installers   Puts the current uv and pip on the PATH, with a cache of their own and no index.
installers() {
    fetch INSTALLERS installers
    export UV_CACHE_DIR=$PWD/cache UV_OFFLINE=1 UV_NO_CONFIG=1 PIP_NO_INDEX=1 PYTHONDONTWRITEBYTECODE=1
}
uv_install() { "$INSTALLERS/env/bin/uv" pip install -q --python "$INSTALLERS/env/bin/python" --target "$@"; }
pip_install() { "$INSTALLERS/env/bin/pip" install -q --disable-pip-version-check --target "$@"; }
