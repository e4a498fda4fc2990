package secret

import (
	"regexp"
	"strings"
	"sync"
)

// Weight says how likely it is that a value in a credential's place is one.
type Weight int

// The weights.
const (
	Placeholder Weight = iota
	Doubtful           // it may be a label or a local default
	Real
)

var standIns = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:` +
		`[<\[{(].*[>\]})]|\$\(.*|\$[A-Z_][A-Z0-9_]*|\$[a-z_]+|%\w+%|%s|[A-Z]+(?:_[A-Z0-9]+)+|` + // brackets, a shell's variables, a variable's name
		`(?:op|vault|secret|keychain|file|https?)://.*|(?:~|\.\.?|[A-Za-z]:)[/\\].*|/[\w./-]*/[a-z][a-z._-]*|[\w./\\-]+\.(?:json|ya?ml|txt|pem|key|p8|p12|pfx)|` + // where it is kept
		`(?i:true|false|yes|no|on|off|none|null|oauth2?|chatgpt|ema_auth|\d{1,5}|[x*.…_-]*)` +
		`)$`)
})

// isPlaceholder reports whether a value stands for a credential, or asks for one.
func isPlaceholder(value string) bool {
	lower, previous := strings.ToLower(value), ""
	for word := range strings.FieldsFuncSeq(lower, func(r rune) bool { return r < 'a' || r > 'z' }) {
		switch word {
		case "your", "here", "example", "placeholder", "redacted", "changeme", "replace", "insert", "paste", "dummy", "todo":
			return true
		}
		if previous == "change" && word == "me" {
			return true
		}
		previous = word
	}
	return strings.Contains(lower, "xxxxxx") || strings.Contains(value, "...") || strings.Contains(value, "…") || standIns().MatchString(value)
}

// isLabel reports whether a value that stands where a credential could reads as the name of something, as
// those of JIRA_PROJECT_KEY=PLATFORM2 and AZURE_TOKEN_CREDENTIALS=AzureCliCredential do.
func isLabel(key, value string) bool {
	const shortestKey = 20
	return labels().value.MatchString(value) || labels().key.MatchString(key) && (len(value) < shortestKey || !strings.ContainsAny(value, "0123456789"))
}

var labels = sync.OnceValue(func() (s struct{ key, value *regexp.Regexp }) {
	s.key = regexp.MustCompile(`(?i)(?:project|space|issue|team|partition|cache|routing|object)[_-]?keys?$`)
	s.value = regexp.MustCompile(`^(?:[A-Z][a-z]{2,}){2,}$`)
	return s
})

// isBareDSN reports whether a value is a database's address with no login and no parameters, as sqlite:///shop.db is.
// The path of an http URL can itself be the secret.
func isBareDSN(value string) bool {
	scheme, rest, isURL := strings.Cut(value, "://")
	return isURL && !strings.HasPrefix(scheme, "http") && !strings.HasPrefix(scheme, "ws") && !strings.ContainsAny(rest, "@?;=")
}

// Weigh judges a span of a text that a file holds under key.
func Weigh(key, text string, span Span) Weight {
	value := text[span.Start:span.End]
	if span.Shaped {
		lower := strings.ToLower(value)
		switch {
		case strings.Contains(lower, "your") && strings.ContainsAny(lower, "_-") && isPlaceholder(value), strings.Contains(value, "${"):
			return Placeholder
		case strings.Contains(lower, "xxxxxxxx") && strings.HasSuffix(lower, "xxxx"):
			return Doubtful
		}
		return Real
	}
	for _, scheme := range [...]string{"Bearer ", "Basic ", "Token ", "token "} {
		value = strings.TrimPrefix(value, scheme)
	}
	switch {
	case span.Random && namesIdentifier(key):
		return Placeholder
	case span.Random && !span.inURL && !NameIsSecret(key) && !strings.ContainsAny(value, "-_") && !isPlaceholder(value):
		return Doubtful // with neither a name nor a prefix, it may be an id
	case strings.Contains(value, "${"), strings.Contains(value, " ") && !strings.ContainsAny(value, "0123456789"), isPlaceholder(value), isBareDSN(value):
		return Placeholder
	case span.doubtful, len(value) < 8, len(value) < 20 && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz_-") == "", isLabel(key, value),
		strings.HasPrefix(text[span.End:], "@localhost"), strings.HasPrefix(text[span.End:], "@127.0.0.1"):
		return Doubtful
	}
	return Real
}
