#!/usr/bin/env bash
# Puts the programs that the tests run into FOLDER/bin, unless they are on PATH already.
# Only redis-server is required. Without the others, the tests of deploy/, the browser and OCR are skipped, except in CI.
set -uo pipefail
folder=$(mkdir -p "$1" && cd "$1" && pwd)
mkdir -p "$folder/bin"
PATH="$folder/bin:$PATH"
conda=$(command -v micromamba mamba conda | head -n 1)

has() { command -v "$1" >/dev/null; }

from_conda() { # PROGRAM PACKAGE
    has "$1" || { [ -n "$conda" ] && "$conda" create --yes --quiet --prefix "$folder/$2" --channel conda-forge "$2" >/dev/null &&
        ln -sf "$folder/$2/bin/$1" "$folder/bin/"; }
}

apt_get() { [ "$(id -u)" = 0 ] && apt-get update -qq; apt-get -qq "$@"; }

from_conda redis-server redis-server
if ! has redis-server && has apt-get && [ "$(id -u)" = 0 ]; then
    apt_get install --yes --no-install-recommends redis-server
fi
if ! has chromium && ! has chromium-browser && ! has google-chrome && has apt-get && [ "$(id -u)" = 0 ]; then
    apt_get install --yes --no-install-recommends chromium
fi
if ! has tesseract && has apt-get && [ "$(id -u)" = 0 ]; then
    apt_get install --yes --no-install-recommends tesseract-ocr tesseract-ocr-eng
fi
from_conda tesseract tesseract

# conda-forge's Prometheus has no promtool. Debian's is unpacked, since installing it would start a service.
if ! { has promtool && has prometheus; } && has apt-get; then
    (cd "$folder" && apt_get download prometheus && { apt-get -qq download promtool 2>/dev/null || true; } &&
        for package in prom*.deb; do dpkg --extract "$package" debian && rm "$package"; done &&
        ln -sf "$folder"/debian/usr/bin/prom{etheus,tool} bin/)
fi
from_conda strace strace
from_conda buf buf
from_conda grpcurl grpcurl
from_conda kubectl kubernetes-client
from_conda docker-compose docker-compose

has redis-server || { echo "The tests need redis-server. Install it (apt install redis-server, brew install redis)." >&2; exit 1; }
