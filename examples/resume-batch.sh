#!/usr/bin/env bash
# Makes the calls of a file at a steady rate. Stop it with Ctrl-C and run it again: no call is made twice.
# Each line is {"server", "tool", "arguments"}. It needs jq.
#
#   resume-batch.sh CALLS.jsonl REPORTS.jsonl [RATE]
set -euo pipefail
calls=$1 reports=$2 rate=${3:-20/s}

touch "$reports"
ran=$(jq 'select(.error.outcome != "not_sent") | .line' "$reports")
# A line that ran becomes a blank one, so that the others keep their numbers from run to run.
awk '!input { ran[$1]; next } { print((FNR in ran) ? "" : $0) }' - input=1 "$calls" <<<"$ran" |
	mcpbus call --batch --rate "$rate" --stats >>"$reports"

# A call of an earlier run may have failed, or have been in flight when that was stopped.
failed=$(jq -rs 'group_by(.line) | map(last | select(.ok | not) | .line) | join(", ")' "$reports")
if [ -n "$failed" ]; then
	echo "check these lines in $reports: $failed" >&2
	exit 1
fi
