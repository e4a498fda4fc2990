#!/usr/bin/env -S mcpbus session bash
# Opens a page, checks that it shows some text, and saves a screenshot.
# It needs Playwright's MCP server, configured as "browser". The session keeps that browser for this script alone.
#
#   browser-smoke.sh URL TEXT SCREENSHOT.png
set -euo pipefail
url=$1 text=$2 screenshot=$3

mcpbus call browser browser_navigate url="$url" >/dev/null
# The screenshot comes before the check, so that a failure leaves one to look at.
mcpbus call browser browser_take_screenshot -O "$screenshot"
# shellcheck disable=SC2016 # $text is the filter's variable
mcpbus call browser browser_snapshot --var text="$text" --expect '.content[0].text | contains($text)' >/dev/null
