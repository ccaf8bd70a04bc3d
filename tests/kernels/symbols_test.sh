#!/bin/bash
# The linker keeps one definition of a weak symbol. If two targets defined the same one, a CPU
# could be given instructions that it lacks. So each symbol must name its target.
set -euo pipefail
nm=$1
shift

status=0
for archive in "$@"; do
  target=$(basename "$archive" .a)
  target=${target##*_}
  symbols=$("$nm" --defined-only --extern-only --demangle --format=just-symbols "$archive")
  grep -q "cpu::$target::" <<<"$symbols"
  # DW.ref symbols are data, for unwinding.
  if grep -v -e "cpu::$target::" -e '^DW\.ref\.' <<<"$symbols"; then
    echo "$archive defines the symbols above outside its target's namespace"
    status=1
  fi
done
exit $status
