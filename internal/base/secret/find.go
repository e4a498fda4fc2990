package secret

import "strings"

// Span is where a credential stands in a text.
type Span struct {
	Start, End int
	Kind       string // a phrase for messages, such as "a GitHub token"
	Shaped     bool   // told by its own shape, not by what stands before it
	Random     bool   // told only by looking random, as an id may too

	inURL    bool
	doubtful bool // what stands before it may mean something else
}

// lookahead bounds the text that is read to tell whether a credential starts, which keeps Find linear.
const lookahead = 256

// shapes are the prefixes by which issuers mark their tokens, and the least length of what follows.
var shapes = [...]struct {
	prefix string
	length int
	kind   string
}{
	{"ghp_", 16, "a GitHub token"}, {"gho_", 16, "a GitHub token"}, {"ghu_", 16, "a GitHub token"}, {"ghs_", 16, "a GitHub token"},
	{"ghr_", 16, "a GitHub token"}, {"github_pat_", 16, "a GitHub token"}, {"glpat-", 16, "a GitLab token"},
	{"sk-", 16, "an API key"}, {"sk_", 16, "an API key"}, {"rk_live_", 16, "a Stripe key"}, {"whsec_", 16, "a webhook secret"},
	{"xoxb-", 10, "a Slack token"}, {"xoxp-", 10, "a Slack token"}, {"xoxc-", 10, "a Slack token"}, {"xoxd-", 10, "a Slack token"},
	{"xoxa-", 10, "a Slack token"}, {"xapp-", 10, "a Slack token"}, {"AKIA", 16, "an AWS access key"}, {"ASIA", 16, "an AWS access key"},
	{"AIza", 30, "a Google API key"}, {"ya29.", 20, "a Google token"}, {"GOCSPX-", 20, "a Google client secret"},
	{"npm_", 30, "an npm token"}, {"pypi-", 40, "a PyPI token"}, {"hf_", 30, "a Hugging Face token"}, {"sbp_", 30, "a Supabase token"},
	{"ntn_", 30, "a Notion token"}, {"secret_", 30, "a Notion token"}, {"lin_api_", 30, "a Linear key"}, {"figd_", 30, "a Figma token"},
	{"dop_v1_", 30, "a DigitalOcean token"}, {"glsa_", 30, "a Grafana token"}, {"sntrys_", 30, "a Sentry token"}, {"sntryu_", 30, "a Sentry token"},
	{"tvly-", 20, "a Tavily key"}, {"pplx-", 30, "a Perplexity key"}, {"gsk_", 30, "a Groq key"}, {"xai-", 30, "an xAI key"},
	{"ctx7sk-", 20, "a Context7 key"}, {"shpat_", 30, "a Shopify token"}, {"ATATT", 30, "an Atlassian token"}, {"SG.", 40, "a SendGrid key"},
	{"eyJ", 30, "a JSON Web Token"},
}

// Find returns the credentials in a text, in order and apart: known token shapes, random keys, private keys,
// a URL's password, and what follows "Bearer" or a secret's name. A ${VARIABLE} in such a place is none.
func Find(text string) []Span { return scan(text, findAt) }

// Tokens returns the credentials that their own shape tells, also where Find sees only the value that holds one.
func Tokens(text string) []Span {
	return scan(text, func(text string, start, end int, _ bool) (Span, bool) { return findToken(text, start, end) })
}

// Certain returns the credentials that are plain to see even in a user's data: Tokens, and those in a URL's login or query.
func Certain(text string) []Span {
	return scan(text, func(text string, start, end int, inURL bool) (Span, bool) {
		if span, found := findToken(text, start, end); found {
			return span, true
		}
		if strings.HasPrefix(text[end:], "://") {
			return findUserinfo(text, end+len("://"))
		}
		if inURL && strings.HasPrefix(text[end:], "=") && MemberIsSecret(text[start:end]) {
			return findNamed(text, start, end)
		}
		return Span{}, false
	})
}

func scan(text string, find func(text string, start, end int, inURL bool) (Span, bool)) []Span {
	var spans []Span
	for at, inURL := 0, false; at < len(text); {
		if !isWordByte(text[at]) {
			inURL = inURL && text[at] > ' '
			at++
			continue
		}
		end := runEnd(text, at, isWordByte)
		span, found := find(text, at, end, inURL)
		span.inURL = inURL
		inURL = inURL || strings.HasPrefix(text[end:], "://")
		if found && span.End > span.Start && !isStandIn(text[span.Start:span.End]) {
			spans = append(spans, span)
		}
		if found {
			end = max(end, span.End)
		}
		at = end
	}
	return spans
}

// findAt returns the credential that the word text[start:end] is or introduces.
func findAt(text string, start, end int, inURL bool) (Span, bool) {
	if span, found := findToken(text, start, end); found {
		return span, true
	}
	word, after := text[start:end], text[end:]
	switch {
	case strings.HasPrefix(after, "://"):
		return findUserinfo(text, end+len("://"))
	case inURL && text[start-1] == '/' && looksRandom(word):
		if padded, found := findPadded(text, start, end, inURL); found {
			end = padded.End
		}
		return Span{Start: start, End: end, Kind: "a key in a URL's path"}, true
	case (strings.EqualFold(word, "Bearer") || word == "Basic") && strings.HasPrefix(after, " "):
		// Prose and challenges ("Bearer token", "Bearer realm=") are not credentials.
		value := text[end+1 : runEnd(text, end+1, isBareValueByte)]
		name, rest, _ := strings.Cut(value, "=")
		return Span{Start: end + 1, End: end + 1 + len(value), Kind: "an authorization value"},
			len(value) >= 8 && strings.Trim(rest, "=") == "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz_.:") != ""
	}
	// Azure Functions take their key as a code.
	if inURL && word == "code" && strings.HasPrefix(after, "=") && strings.ContainsAny(text[start-1:start], "?&") {
		const shortest = 20
		span := Span{Start: end + 1, End: runEnd(text, end, isBareValueByte), Kind: "the value of code"}
		return span, span.End-span.Start >= shortest
	}
	if span, found := findNamed(text, start, end); found {
		return span, true
	}
	if !inURL {
		if span, found := findLogin(text, start, end); found {
			return span, true
		}
	}
	if span, found := findPadded(text, start, end, inURL); found {
		return span, true
	}
	return findRandom(text, start, end, inURL)
}

// findToken returns the credential of a known shape that starts with the word text[start:end].
func findToken(text string, start, end int) (Span, bool) {
	word, after := text[start:end], text[end:]
	switch {
	case word == "-----BEGIN" && strings.Contains(after[:min(len(after), 40)], "PRIVATE KEY"):
		span := Span{Start: start, End: len(text), Kind: "a private key", Shaped: true}
		if footer := strings.Index(after, "-----END"); footer >= 0 {
			span.End = end + footer
		}
		return span, true
	case word == "services" && strings.HasSuffix(text[:start], "hooks.slack.com/"), word == "webhooks" && strings.HasSuffix(text[:start], "discord.com/api/"):
		pathEnd := runEnd(text, end, func(c byte) bool { return isWordByte(c) || c == '/' })
		return Span{Start: end + 1, End: pathEnd, Kind: "a webhook's secret path", Shaped: true}, strings.HasPrefix(after, "/")
	case len(word) == len("abc8Q") && word[4] == 'Q' && isDigit(word[3]) && strings.HasPrefix(after, "~"):
		const shortestBody = 31
		tokenEnd := runEnd(text, end, func(c byte) bool { return isWordByte(c) || c == '~' || c == '.' })
		return Span{Start: start, End: tokenEnd, Kind: "an Entra client secret", Shaped: true}, tokenEnd-end > shortestBody
	case len(word) > 1 && word[0] == '-' && strings.HasSuffix(text[:start], ":"):
		start++ // the default of ${NAME:-…}
	}
	// No token is shorter, and few words are as long. A dot ends the first word of some.
	const shortest = 15
	if end-start < shortest && !strings.HasPrefix(after, ".") {
		return Span{}, false
	}
	return findShape(text, start)
}

func findShape(text string, start int) (Span, bool) {
	for i := range shapes {
		shape := &shapes[i]
		if text[start] != shape.prefix[0] || !strings.HasPrefix(text[start:], shape.prefix) {
			continue
		}
		body := start + len(shape.prefix)
		end := runEnd(text, body, isWordByte)
		if shape.prefix == "eyJ" || shape.prefix == "SG." || shape.prefix == "ya29." {
			end = runEnd(text, body, func(c byte) bool { return isWordByte(c) || c == '.' })
		}
		// Words joined by dashes, as in sk-learn-model-server, are a name.
		wordy := strings.ContainsAny(text[body:end], "-_") && strings.Trim(text[body:end], "abcdefghijklmnopqrstuvwxyz-_") == ""
		if end-body >= shape.length && !wordy {
			return Span{Start: start, End: end, Kind: shape.kind, Shaped: true}, true
		}
	}
	return Span{}, false
}

// findNamed returns the value in NAME=VALUE, "NAME": "VALUE", Header-Name: VALUE or --flag VALUE.
func findNamed(text string, start, end int) (Span, bool) {
	name, closing := text[start:end], quoteAt(text, end)
	at := end + len(closing)
	// A connection string may have spaces around its signs.
	listed := strings.HasSuffix(text[:start], ";") || strings.HasSuffix(text[:start], "; ") && name != strings.ToUpper(name)
	if listed && strings.HasPrefix(text[at:], " =") {
		at++
	}
	if at >= len(text) {
		return Span{}, false
	}
	separator := text[at]
	flag := (separator == ' ' || separator == '\t') && closing == "" && strings.HasPrefix(name, "-")
	// Only in a connection string is PWD no folder.
	if separator != '=' && separator != ':' && !flag || !NameIsSecret(name) && (name != "PWD" || !listed) {
		return Span{}, false
	}
	header := separator == ':' && closing == ""
	at++
	if separator != '=' || listed && text[at-2] == ' ' {
		at = runEnd(text, at, func(c byte) bool { return c == ' ' || c == '\t' })
	}
	span, lower := Span{Start: at, Kind: "the value of " + name}, strings.ToLower(name)
	value := text[at:runEnd(text[:min(len(text), at+lookahead)], at, isBareValueByte)]
	switch quote := quoteAt(text, at); {
	case quote != "":
		span.Start += len(quote)
		for span.End = span.Start; span.End < len(text) && text[span.End] != '\n' && !strings.HasPrefix(text[span.End:], quote); span.End++ {
			if text[span.End] == '\\' && span.End+1 < len(text) {
				span.End++
			}
		}
	// In JSON, only a string is taken for a secret.
	case closing != "" && separator == ':', flag && strings.HasPrefix(value, "-"):
		return span, false
	case header && (name != "authorization" || start > 0 && quoteAt(text, start-1) != "") && (strings.HasSuffix(lower, "authorization") || strings.HasSuffix(lower, "cookie")):
		span.End = runEnd(text, at, func(c byte) bool { return c >= ' ' && c != '"' && c != '\'' && c != '\\' })
	// In "invalid token: expired", the colon introduces prose.
	case header && !strings.ContainsAny(value, "0123456789"):
		return span, false
	// In a connection string, a value runs to the next semicolon.
	case separator == '=' && listed:
		span.End = runEnd(text, at, func(c byte) bool { return c >= ' ' && c != '"' && c != ';' })
	default:
		span.End = runEnd(text, at, isBareValueByte)
	}
	// A backslash before the end of a JSON string is not the value's, and must stay.
	if span.End > span.Start && quoteAt(text, span.End-1) == `\"` {
		span.End--
	}
	return span, true
}

// quoteAt returns the quote at an offset, which may be escaped as JSON within JSON is, or "".
func quoteAt(text string, at int) string {
	for _, quote := range [...]string{`"`, `'`, `\"`} {
		if strings.HasPrefix(text[at:], quote) {
			return quote
		}
	}
	return ""
}

func isBareValueByte(c byte) bool { return c > ' ' && c != '&' && c != ';' && c != '"' && c != '\'' }

// isStandIn reports whether a value only stands for a secret: a mask, a variable, or a usage line's word.
func isStandIn(value string) bool {
	value = strings.TrimPrefix(value, "Bearer ")
	if name, braced := strings.CutPrefix(value, "${"); braced {
		return strings.IndexByte(name, '}') == len(name)-1 && (!strings.Contains(name, ":-") || strings.HasSuffix(name, ":-}"))
	}
	return value == Mask || value == "VAR" || value == "VALUE" || len(value) > 1 && value[0] == '$' && strings.Trim(value[1:], "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == ""
}

func runEnd(text string, at int, continues func(byte) bool) int {
	for at < len(text) && continues(text[at]) {
		at++
	}
	return at
}
