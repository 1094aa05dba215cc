#!/usr/bin/env bash
# usage: run.sh [SECONDS [TARGET...]]
# Builds the fuzzers, and runs each for so long. What they have learnt, and the input of each fault, stay in the
# build folder. The target `tree` needs root.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
build=${SPACE_FUZZ_BUILD:-${here%/*/*}/build/fuzzers}
seconds=${1:-20}
if ! [[ $seconds =~ ^[1-9][0-9]*$ ]]; then
  echo "fuzz: '$seconds' is not a number of seconds" >&2
  exit 1
fi
targets=("${@:2}")
[ ${#targets[@]} -gt 0 ] || mapfile -t targets < <(ls "$here/seeds")

if ! compiler=$(command -v "${SPACE_FUZZ_CXX:-clang++-19}"); then
  echo "SKIPPED: the fuzzers need clang-19 and libclang-rt-19-dev, which ./dev fuzz installs" >&2
  exit 1
fi
[ -f "$build/build.ninja" ] || cmake -S "$here" -B "$build" -G Ninja -DCMAKE_CXX_COMPILER="$compiler" >/dev/null
cmake --build "$build" --parallel "${SPACE_JOBS:-$(nproc)}" --target "${targets[@]}"

failed=()
for target in "${targets[@]}"; do
  mkdir -p "$build/corpus/$target"
  log=$build/$target.log
  if "$build/$target" -max_total_time="$seconds" -max_len=4096 -timeout=60 -artifact_prefix="$build/$target-" \
    "$build/corpus/$target" "$here/seeds/$target" >"$log" 2>&1; then
    echo "$target: $(tail -n 1 "$log")"
  else
    grep -v '^#[0-9]' "$log" | tail -n 60
    failed+=("$target")
  fi
done
if [ ${#failed[@]} -gt 0 ]; then
  echo "fuzz: faults in ${failed[*]}; to see one again, run $build/TARGET with its input's file" >&2
  exit 1
fi
