#!/bin/sh
# Usage: thumbnail.sh IMAGE OUTPUT.jpg
# Fits one image into 512x512. curl retries a 503 by itself, after the time that rasterd asks for.
set -eu
: "${2:?Usage: thumbnail.sh IMAGE OUTPUT.jpg}"
url="${RASTERD_URL:-http://localhost:8417}/v1/resize?width=512&height=512&format=jpeg"

touch "$2.part"
if curl --silent --show-error --fail-with-body --retry 5 --oauth2-bearer "${RASTERD_TOKEN:-none}" \
    --data-binary "@$1" --output "$2.part" "$url"; then
    mv "$2.part" "$2"
else
    cat "$2.part" >&2 # The error says what to change.
    rm "$2.part"
    exit 1
fi
