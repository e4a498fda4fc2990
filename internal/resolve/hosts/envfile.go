package hosts

import (
	"regexp"
	"strings"
	"sync"
)

// assignment matches NAME=VALUE, with a value that is quoted, perhaps over several lines, or ends at a comment.
var assignment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*` +
		`(?:(?:"((?:\\.|[^"\\])*)"|'([^']*)')[ \t]*(?:#.*)?$|([^#\n]*))`)
})

// ParseEnvFile reads a .env file as the editors do: a dollar in a value is text. The Go libraries for this
// format expand it, which would corrupt a password.
func ParseEnvFile(text string) map[string]string {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\uFEFF"))
	unescape := strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\"`, `"`, `\\`, `\`)
	variables := map[string]string{}
	for _, match := range assignment().FindAllStringSubmatch(text, -1) {
		variables[match[1]] = unescape.Replace(match[2]) + match[3] + strings.TrimSpace(match[4])
	}
	return variables
}
