#!/usr/bin/env bash
# flakes.sh KUBESEM OUT SERIES...: repeats the default run, each time on a new local cluster.
#
# A SERIES is RELEASE:RUNS, or RELEASE:RUNS:busy to run beside a busy loop on every core. Each run
# must pass --strict, and end like the first of its release that did. The others are kept in OUT.
# That first run is in the usual order. Each later one is shuffled, with its number as the seed.
set -euo pipefail

die() {
    echo "flakes: $1" >&2
    exit 2
}

(($# >= 3)) || die "usage: $0 KUBESEM OUT RELEASE:RUNS[:busy]..."
kubesem=$1 out=$2
shift 2
for series; do
    [[ $series =~ ^[0-9.]+:[1-9][0-9]*(:busy)?$ ]] || die "'$series' is no series such as 1.34:30 or 1.34:5:busy"
done
command -v jq >/dev/null || die "needs jq"
mkdir -p "$out"
out=$(mktemp -d "$out/XXXXXX")

loops=()
stop_loops() {
    ((${#loops[@]} == 0)) || kill "${loops[@]}"
    loops=()
}
trap stop_loops EXIT

start_loops() {
    for _ in $(seq "$(nproc)"); do
        while kill -0 $$ 2>/dev/null; do :; done &
        loops+=($!)
    done
}

# `kubesem diff` compares only what both sides have, so that must be the same too.
extent() {
    jq -c '.checks[] | [.id, .outcome, (.observations // {} | keys)]' "$1/results.json"
}

# is_steady RELEASE FOLDER SEED
is_steady() {
    local release=$1 run=$2 first=$out/$1 status=0 order=()
    [[ ! -d $first ]] || order=(--shuffle "$3")
    mkdir "$run"
    "$kubesem" run --cluster local --kubernetes "$release" --strict --out "$run" "${order[@]}" \
        >"$run/stdout" 2>"$run/stderr" || status=$?
    ((status != 130)) || exit 130
    ((status == 0)) || return 1
    extent "$run" >"$run/extent" || return 1
    [[ -d $first ]] || cp -r "$run" "$first"
    "$kubesem" diff "$first/results.json" "$run/results.json" >"$run/diff" &&
        diff "$first/extent" "$run/extent" >>"$run/diff"
}

runs=0 flakes=0
for series; do
    IFS=: read -r release count busy <<<"$series"
    [[ ! $busy ]] || start_loops
    for _ in $(seq "$count"); do
        run=$out/run-$((++runs))
        if is_steady "$release" "$run" "$runs"; then
            echo "$series, run $runs: $(tail -n 1 "$run/stdout")"
            rm -r "$run"
        else
            echo "$series, run $runs: went wrong or differs; see $run"
            flakes=$((flakes + 1))
        fi
    done
    stop_loops
done

echo "$flakes of $runs runs went wrong or differed"
((flakes == 0)) || exit 1
rm -r "$out"
