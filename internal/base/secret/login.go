package secret

import "strings"

// findUserinfo returns the password of the URL whose authority starts at start, or a long user with none.
func findUserinfo(text string, start int) (Span, bool) {
	authority := text[start:runEnd(text, start, func(c byte) bool { return c > ' ' && c != '/' && c != '"' })]
	user, password, hasPassword := strings.Cut(authority, ":")
	at := strings.LastIndexByte(authority, '@')
	port, _, _ := strings.Cut(password, "?")
	web := strings.HasSuffix(text[:start], "http://") || strings.HasSuffix(text[:start], "https://")
	if at < 0 && hasPassword && (!web || strings.Trim(port, "0123456789") != "") && !strings.HasPrefix(authority, "[") && !strings.Contains(authority, ":$") {
		// What follows the colon need not be a port: it may be a password with a raw slash in it.
		near := text[:min(len(text), start+lookahead)]
		at = strings.IndexByte(near[start:runEnd(near, start, func(c byte) bool { return c > ' ' })], '@')
	}
	if at < 0 && hasPassword && startsValue(text, start) {
		// Where the whole text is the URL, a space or a quote doesn't end it.
		at = strings.LastIndexByte(text[start:runEnd(text, start, func(c byte) bool { return c >= ' ' && c != '/' })], '@')
	}
	switch {
	case at < 0:
		return Span{}, false
	case hasPassword && len(user)+1 < at:
		const longUser = 32
		if _, shaped := findShape(text, start); shaped || len(user) >= longUser && isWord(user) {
			return Span{Start: start, End: start + at, Kind: "a token in a URL", Shaped: shaped}, true
		}
		return Span{Start: start + len(user) + 1, End: start + at, Kind: "a password in a URL"}, true
	}
	return Span{Start: start, End: start + at, Kind: "a token in a URL"}, at >= 16
}

// startsValue reports whether the URL whose authority starts at start opens the text, or the value of a flag that does.
func startsValue(text string, start int) bool {
	if start > lookahead {
		return false
	}
	scheme := text[:start-len("://")]
	if flag, value, found := strings.Cut(scheme, "="); found && strings.HasPrefix(flag, "-") && isWord(flag) {
		scheme = value
	}
	return runEnd(scheme, 0, func(c byte) bool { return isWordByte(c) || c == '+' || c == ':' }) == len(scheme)
}

// findLogin returns the password of a login that the word text[start:end] starts outside a URL: in curl's
// -u user:password, Oracle's thin:user/password@host, or a data source such as user:password@tcp(host)/db.
func findLogin(text string, start, end int) (Span, bool) {
	word, oracle := text[start:end], strings.HasSuffix(text[:start], ":thin:") && strings.HasPrefix(text[end:], "/")
	if !oracle && (!strings.HasPrefix(text[end:], ":") || word == "jdbc" || word == "npm") {
		return Span{}, false
	}
	near := text[:min(len(text), end+lookahead)]
	rest := near[end:runEnd(near, end, func(c byte) bool { return c > ' ' && c != '"' && c != '\'' })]
	span := Span{Start: end + 1, End: end + strings.LastIndexByte(rest, '@'), Kind: "a password"}
	switch before := strings.TrimRight(text[max(0, start-len("--user '")):start], `"'`); {
	case strings.HasSuffix(before, " -u "), strings.HasSuffix(before, "--user "):
		span.End = end + len(rest)
		return span, !isNumber(rest[1:])
	case oracle, span.End <= span.Start:
		return span, span.End > span.Start
	}
	// A package's version, as in jsr:name@1.0, and an image's digest look much the same.
	address := rest[span.End-end+1:]
	host, _, hasPath := strings.Cut(address, "/")
	_, port, _ := strings.Cut(host, ":")
	isHost := (hasPath || isNumber(port) && len(port) <= len("65535")) && !strings.Contains(text[span.Start:span.End], "/")
	return span, isHost || strings.HasPrefix(address, "tcp(") || strings.HasPrefix(address, "unix(")
}
