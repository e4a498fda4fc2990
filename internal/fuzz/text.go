package fuzz

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/arguments"
)

const (
	word = "sample"
	host = "example.invalid" // which never resolves (RFC 6761)

	longText    = 10_000 // characters, if the schema sets no bound
	longestText = 100_000
)

func lazyRegexp(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

var (
	nameWord = lazyRegexp(`[A-Z]?[a-z]+|[A-Z]+`)
	// mentioned finds the values that a description quotes or gives as an example.
	mentioned = lazyRegexp("['\"`]([\\w :-]{1,40})['\"`]|(?:e\\.g\\.|such as|like|for example),? ([\\w:-]{1,40})")
	bareWords = lazyRegexp(`^\w[\w :,-]*$`)
	// risky finds what could name a host or a file elsewhere, or mean something to a shell or a database.
	risky = lazyRegexp("[;|&$`'\"<>\\\\*~]|\\.\\.|^[/-]|--|//|.@|(?i:localhost)")
)

// nameHas reports whether a name such as baseURL or start_date has one of the words, or its plural.
func nameHas(name string, words ...string) bool {
	return slices.ContainsFunc(nameWord().FindAllString(name, -1), func(part string) bool {
		part = strings.ToLower(part)
		return slices.Contains(words, part) || slices.Contains(words, strings.TrimSuffix(part, "s"))
	})
}

// addresses returns all the texts for a string that names a host, or nil for any other. Even "0" would name one.
func addresses(name string, form *arguments.Form) []string {
	const url = "https://" + host
	// The last word says what a name stands for: email_subject and server_id are no addresses.
	if words := nameWord().FindAllString(name, -1); len(words) > 1 && !nameHas(words[len(words)-1], "address", "name", "s", "list") {
		name = words[len(words)-1]
	}
	switch name += " " + form.Format; {
	case nameHas(name, "email", "recipient"):
		return []string{word + "@" + host, "", "A.b+c@" + host, "zoë@" + host, host}
	case nameHas(name, "url", "uri", "iri", "href", "link", "endpoint", "webhook", "website", "proxy"), strings.HasPrefix(form.Pattern, "^http"):
		return []string{url + "/" + word, "", url, url + "/café/日本語", "http://" + host + ":8080/a/b?c=d#e", host, url + "/" + strings.Repeat("a", 2000)}
	case nameHas(name, "host", "hostname", "domain", "ip", "ipv", "server", "addr"):
		return []string{host, "", word + "." + host}
	}
	return nil
}

// formatted returns texts of the format that a schema declares, or that a name or a description suggests.
func formatted(name string, form *arguments.Form) []string {
	if form.Format != "" {
		name = form.Format
	}
	switch {
	case name == "date-time", nameHas(name, "datetime", "timestamp"), form.Format == "" && strings.Contains(form.Description, "8601"):
		return []string{"2024-01-15T10:30:00Z", "2024-02-29T23:59:59.999+05:30", "1970-01-01T00:00:00Z", "2024-12-31T00:00:00Z", "2024-01-15"}
	case nameHas(name, "date", "day", "since", "until", "deadline", "due", "birthday"), strings.Contains(form.Description, "YYYY-MM-DD"):
		return []string{"2024-01-15", "2024-02-29", "2024-12-31", "1970-01-01", "2023-01-31"}
	case name == "time":
		return []string{"10:30:00Z", "00:00:00Z", "23:59:59Z", "10:30"}
	case name == "duration":
		return []string{"PT1S", "P0D"}
	case nameHas(name, "uuid", "guid"):
		return []string{"123e4567-e89b-42d3-a456-426614174000", "00000000-0000-0000-0000-000000000000"}
	case nameHas(name, "timezone", "tz"):
		return []string{"UTC", "Asia/Kolkata"}
	case nameHas(name, "json"):
		return []string{`{"a":1}`, "{}", "[]", "null"}
	case name == "byte", nameHas(name, "base"):
		return []string{"c2FtcGxl"}
	case nameHas(name, "id"):
		return []string{"1", "2"}
	}
	return nil
}

// suggested returns the plain words that a schema offers as examples. A server is likelier to know them than ours.
func suggested(form *arguments.Form) (found []string) {
	for _, example := range form.Examples {
		found = append(found, rawjson.String(example))
	}
	for _, match := range mentioned().FindAllStringSubmatch(form.Description, 3) {
		found = append(found, match[1]+match[2])
	}
	// An example of a command or a query might do something, and so might one of several words.
	return slices.DeleteFunc(found, func(text string) bool {
		return !bareWords().MatchString(text) || strings.Contains(text, " ") || risky().MatchString(text)
	})
}

// texts returns an ordinary text and then the edges of a form. Some may be invalid.
func texts(name string, form *arguments.Form, random *rand.Rand) []string {
	if all := addresses(name, form); all != nil {
		return all
	}
	var all []string
	if !nameHas(name, "command", "cmd", "script", "code", "sql", "shell", "exec", "program", "arg") || form.Pattern != "" {
		all = suggested(form)
	}
	all = append(all, formatted(name, form)...)
	longest := min(form.MaxSize, longestText)
	if longest < 0 {
		longest = longText
	}
	fit := func(text string) string {
		missing := min(form.MinSize, longestText) - utf8.RuneCountInString(text)
		runes := []rune(text + strings.Repeat("a", max(missing, 0)))
		return string(runes[:min(len(runes), max(longest, form.MinSize))])
	}
	ordinary := min(len(all), 1)
	all = slices.Insert(all, ordinary, fit(word), fit(""), fit("é日本語😀ß"), strings.Repeat("a", longest))
	for _, text := range []string{" ", "Two Words, and more", "12", "a", "one\ntwo\n", "(a [b {c} 5% +?", "café", "0", "2024-01-15", "1", "a.b-c_d:e=f"} {
		all = append(all, fit(text))
	}
	if form.Pattern != "" {
		all = append(all, host, word+"@"+host, "https://"+host, "/"+host)
		for _, repeats := range []int{1, 0, 3, 8, max(form.MinSize, 2), min(longest, maxElements)} {
			all = append(all, matching(form.Pattern, repeats, random))
		}
	}
	return all
}

// randomText returns words in several scripts, or a text for the form's pattern.
func randomText(name string, form *arguments.Form, random *rand.Rand) string {
	if all := addresses(name, form); all != nil {
		return pick(random, all)
	}
	if form.Pattern != "" {
		return matching(form.Pattern, random.IntN(10), random)
	}
	pieces := []string{word, "a", "Z", "e", "7", "42", "3.5", " ", " ", ",", "_", ":", "\t", "\n", "é", "e\u0301", "İ", "ß", "я", "中", "😀"}
	var text strings.Builder
	for range 1 + random.IntN(pick(random, []int{2, 8, 100})) {
		text.WriteString(pick(random, pieces))
	}
	return text.String()
}

func isPlainRune(r rune) bool {
	return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
}
