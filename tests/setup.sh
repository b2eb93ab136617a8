# Sourced by `demo` and `run`: Debian packages and a virtual environment, only where missing.
set -eu
cd "$(dirname "$0")/.."

system_packages() {
    command -v apt-get >/dev/null || { echo "Not Debian: install the likes of $*" >&2; return; }
    missing=$(for package in "$@"; do
        dpkg-query -Wf '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || echo "$package"
    done)
    [ -n "$missing" ] || return 0
    sudo=$([ "$(id -u)" = 0 ] || echo sudo)
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
}

environment() {
    python3 -c 'import ensurepip' 2>/dev/null || system_packages python3-venv
    [ -x .venv/bin/pip ] || python3 -m venv .venv
    PATH="$PWD/.venv/bin:$PATH"
}
