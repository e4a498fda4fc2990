package doctor

import (
	"strings"

	"mcpbus/internal/base/rawjson"
)

// framingFix returns the fix for a child that does reply, but not with one line of JSON for each message. Otherwise it is "".
func (s summary) framingFix() string {
	switch stray := s.firstStray; {
	case strings.HasPrefix(strings.ToLower(stray), "content-length:"):
		return "it frames messages as a language server does: drop the Content-Length headers, and end each message with a newline"
	case stray == "{":
		return "it seems to indent its JSON: write each message on one line"
	case strings.HasPrefix(stray, "{") && strings.Contains(stray, `"jsonrpc"`) && len(stray) < keptText && rawjson.Validate([]byte(stray)) != nil:
		return "write each message as valid JSON, which has no NaN or Infinity, and no line break within a string"
	case s.heldBack:
		return "its reply came only when its stdin was closed: end each message with a newline, and flush stdout after it"
	}
	return ""
}
