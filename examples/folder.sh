#!/usr/bin/env bash
# Usage: folder.sh FROM TO
# Writes TO/NAME.webp for each file FROM/NAME, 32 at a time, under curl's progress meter.
set -euo pipefail
: "${2:?Usage: folder.sh FROM TO}"
url="${RASTERD_URL:-http://localhost:8417}/v1/resize?width=512&height=512&format=webp"

# One line of curl's configuration, which holds more files than a command line does.
option() {
    local value=${2//\\/\\\\}
    value=${value//\"/\\\"}
    printf '%s = "%s"\n' "$1" "${value//$'\n'/\\n}"
}

mkdir -p "$2"
for file in "$1"/*; do
    [[ -f $file ]] || continue
    option url "$url"
    option upload-file "$file"
    option output "$2/${file##*/}.webp"
done | curl --config - --parallel --parallel-immediate --parallel-max 32 --request POST --globoff \
    --oauth2-bearer "${RASTERD_TOKEN:-none}" --fail --retry 5 \
    --write-out '%{onerror}Not made: %{filename_effective}\n'
