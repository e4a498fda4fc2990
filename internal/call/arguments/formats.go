package arguments

import (
	"regexp"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// format is a pattern that every text of a format matches. Hosts on the TypeScript SDK refuse a result that breaks
// a format, and each of these is looser than their check.
type format struct {
	*regexp.Regexp
	described string
}

func (f format) String() string { return "the format " + f.described }

var formats = sync.OnceValue(func() map[string]format {
	const date, time = `\d{4}-\d\d-\d\d`, `\d\d:\d\d:\d\d(?:\.\d+)?(?:z|[+-]\d\d(?::?\d\d)?)`
	whole := func(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?is)^` + pattern + `$`) }
	return map[string]format{
		"date":      {whole(date), "date"},
		"time":      {whole(time), "time, which has a time zone"},
		"date-time": {whole(date + `[t\s]` + time), "date-time, which has a time zone"},
		"uuid":      {whole(`(?:urn:uuid:)?[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`), "uuid"},
		"uri":       {whole(`[a-z][a-z0-9+.-]*:.*`), "uri, which has a scheme"},
		"email":     {whole(`.+@.+`), "email"},
	}
})

// formatPattern returns nil for a format that is not checked.
func formatPattern(name string) jsonschema.Regexp {
	if name == "" {
		return nil
	}
	if known, ok := formats()[name]; ok {
		return known
	}
	return nil
}
