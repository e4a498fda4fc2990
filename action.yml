name: mcpbus config check
description: Fails a pull request that brings a forbidden MCP server, a leaked key or a broken configuration.

inputs:
  path:
    description: The folder to check.
    default: .
  policy:
    description: A policy file. In a pull request, a relative path is read from the base commit.
    default: ""
  baseline:
    description: A baseline file. In a pull request, a relative path is read from the base commit.
    default: ""
  base:
    description: A commit or a branch of origin, such as the pull request's base. Findings that it already had don't fail the step.
    default: ""
  fail-on:
    description: The least severity that fails the step (error, warning or note).
    default: error
  sarif-file:
    description: Where to write the findings as SARIF too.
    default: ""

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - name: Build mcpbus
      shell: bash
      run: CGO_ENABLED=0 GOWORK=off go build -C "$GITHUB_ACTION_PATH" -trimpath -buildvcs=false -o "$RUNNER_TEMP/mcpbus/" .
    - name: Check
      shell: bash
      env:
        CHECK_PATH: ${{ inputs.path }}
        POLICY: ${{ inputs.policy }}
        BASELINE: ${{ inputs.baseline }}
        BASE: ${{ inputs.base }}
        FAIL_ON: ${{ inputs.fail-on }}
        SARIF_FILE: ${{ inputs.sarif-file }}
        BASE_SHA: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
      run: PATH="$RUNNER_TEMP/mcpbus:$PATH" bash "$GITHUB_ACTION_PATH/.ci/action"
