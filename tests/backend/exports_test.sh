#!/bin/bash
# The library exports the functions of its header, and nothing else.
set -euo pipefail
nm=$1 library=$2 header=$3

declared=$(tr '\n' ' ' <"$header" | grep -oP 'TREEFOLD_API [^;(#]*?\K\btreefold_\w+(?=\()' | sort)
exported=$("$nm" --dynamic --defined-only --just-symbols "$library" | sort)
diff <(echo "$declared") <(echo "$exported")
