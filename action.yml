name: kubesem
description: Test whether a server behaves like the Kubernetes API

inputs:
  args:
    description: The arguments of `kubesem run`, quoted as for a shell. Nothing in them is expanded.
    default: ""
  out:
    description: The folder for results.json and the reports
    default: kubesem-report
  artifact:
    description: The name of the artifact that keeps that folder, or "" for none
    # Two jobs of one run, as in a matrix, may not upload under one name.
    default: kubesem-report-${{ job.check_run_id }}

runs:
  using: composite
  steps:
    - name: Build kubesem
      shell: bash
      # The caller's toolchain and flags are for the caller's code.
      env:
        RUSTFLAGS: ""
      run: |
        cd "$GITHUB_ACTION_PATH"
        if command -v rustup > /dev/null; then
          RUSTUP_TOOLCHAIN=$(bash .github/rust.sh)
          export RUSTUP_TOOLCHAIN
        fi
        cargo install --debug --locked --path . --root "$RUNNER_TEMP/kubesem"
    - name: Run the checks
      shell: bash
      env:
        ARGS: ${{ inputs.args }}
        OUT: ${{ inputs.out }}
      run: |
        # kubesem sets an earlier run's reports aside, but only once it has understood its flags.
        for earlier in "$OUT"/{results.json,report.md,summary.md,report.html,junit.xml}; do
          if [[ -e $earlier ]]; then mv -- "$earlier" "$earlier.previous"; fi
        done
        # xargs only splits the words: it would hide the exit status, and may run nothing at all.
        xargs printf '%s\0' <<<"run $ARGS" > "$RUNNER_TEMP/kubesem/words"
        words=()
        while IFS= read -r -d '' word; do words+=("$word"); done < "$RUNNER_TEMP/kubesem/words"
        "$RUNNER_TEMP/kubesem/bin/kubesem" "${words[@]}" --out "$OUT"
    - name: Fill in the job's summary
      if: ${{ !cancelled() }}
      shell: bash
      env:
        OUT: ${{ inputs.out }}
      run: if [[ -e $OUT/summary.md ]]; then cat -- "$OUT/summary.md" >> "$GITHUB_STEP_SUMMARY"; fi
    - name: Keep the reports
      if: ${{ !cancelled() && inputs.artifact != '' }}
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.artifact }}
        path: ${{ inputs.out }}
