#!/usr/bin/env bash
# Times the way from an edit of one check to its verdict on a kept cluster, five times over.
set -euo pipefail

file=suites/patch/merge.rs
check=patch::merge::null-removes-a-key
saved=$(mktemp)
cp "$file" "$saved"
cargo run --quiet -- cluster up edit-loop --cluster local >/dev/null
trap 'cargo run --quiet -- cluster down edit-loop; cp "$saved" "$file"; rm -r "$saved" "$saved.out"' EXIT

TIMEFORMAT='%1R s'
for round in 1 2 3 4 5; do
    sed "/^async fn null_removes_a_key/a cx.note(\"Edit $round.\");" "$saved" >"$file"
    time cargo run --quiet -- run --use edit-loop "$check" --out "$saved.out" >/dev/null 2>&1
    grep -q "Edit $round" "$saved.out/results.json"
done
