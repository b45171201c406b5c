#!/usr/bin/env bash
# Writes FOLDER/.env (tokens and passwords) and FOLDER/tls (a private authority, and one certificate for all the
# services). FOLDER is deploy/ by default. Further arguments are more host names for the certificate.
set -euo pipefail
cd "${1:-$(dirname "$0")}"
if [ -e .env ] || [ -e tls ]; then
    echo "$PWD already has secrets. To replace them, remove .env and tls first." >&2
    exit 1
fi

umask 077
for name in GATEWAY_TOKEN BACKEND_TOKEN REDIS_PASSWORD GRAFANA_PASSWORD; do
    echo "$name=$(openssl rand -hex 24)"
done > .env

names=IP:127.0.0.1,DNS:localhost
for name in {,pathcoder-}{gateway,extractor,coder,aspirate,redis,listener} "${@:2}"; do names+=",DNS:$name"; done
mkdir tls
cd tls
new_key=(-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes)
openssl req -x509 "${new_key[@]}" -days 365 -subj "/CN=pathcoder authority" -keyout ca.key -out ca.crt \
    -addext keyUsage=critical,keyCertSign
openssl req "${new_key[@]}" -subj /CN=pathcoder -keyout tls.key |
    openssl x509 -req -days 365 -CA ca.crt -CAkey ca.key -set_serial 1 -out tls.crt -extfile <(
        printf '%s\n' "subjectAltName=$names" extendedKeyUsage=serverAuth,clientAuth authorityKeyIdentifier=keyid)
# With its key gone, the authority can never sign another certificate.
rm ca.key
# Containers read these as other users. The folder keeps them from this machine's users.
chmod 644 ca.crt tls.crt tls.key
