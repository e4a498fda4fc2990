package check

import (
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"
	"unicode/utf8"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/finding"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/hosts"
)

// Excerpts returns a function that gives the line of each finding, for findings in the order of their files.
// A value on the line is shown only if parsing the file proved it harmless, so a broken file shows none.
func Excerpts() func(finding.Finding) (finding.Excerpt, bool) {
	var e excerpter
	return func(f finding.Finding) (finding.Excerpt, bool) {
		// What such a path leads to is not the repository's.
		if f.Rule == ruleOutsideLink || f.Rule == entry.RuleUnreadable || f.Rule == ruleFileCase {
			return finding.Excerpt{}, false
		}
		if f.File != e.path {
			e = openExcerpter(f.File)
		}
		if f.Line > len(e.lines) || strings.ContainsRune(e.lines[f.Line-1][:min(len(e.lines[f.Line-1]), 16)], 0) {
			return finding.Excerpt{}, false
		}
		if f.Line != e.line {
			e.mask(f.Line)
		}
		return e.around(f.Column), true
	}
}

type excerpter struct {
	path  string
	lines []string
	shown map[string]string // how each of the file's values may be shown
	known *secret.Redactor

	line   int
	masked []rune
	starts [][2]int // where each token of the line starts, before and after masking
}

// maxKnown bounds the values that are also looked for inside other values.
const maxKnown = 200

func openExcerpter(path string) excerpter {
	e := excerpter{path: path, shown: map[string]string{}}
	source, err := document.ReadFile(path)
	if err != nil || classify("", path) == bundleFile {
		return e
	}
	e.lines = strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(string(source), "\uFEFF")), "\n")
	parsed, err := hosts.Parse(path, source)
	if err != nil {
		return e
	}
	var known []string
	for t := range texts(parsed.Document.Root()) {
		spans := t.credentials()
		if (t.isHeader() || t.isVariable() && !secret.Harmless(t.Name(), t.Text) || t.Name() == "default") && !onlyRefers(t.Text) {
			spans = append(spans, secret.Span{End: len(t.Text)})
		}
		for _, span := range spans {
			if value := t.Text[span.Start:span.End]; span.Kind != "" && len(value) >= 8 && len(known) < maxKnown && !onlyRefers(value) {
				known = append(known, value)
			}
		}
		shown := t.Text
		if !onlyRefers(t.Text) {
			shown = secret.Hide(t.Text, spans)
		}
		if earlier, seen := e.shown[t.Text]; seen && earlier != shown {
			shown = secret.Mask
		}
		e.shown[t.Text] = shown
	}
	e.known = secret.NewRedactor(known...)
	return e
}

var syntax = sync.OnceValue(func() (s struct{ reference, token, literal *regexp.Regexp }) {
	s.reference = regexp.MustCompile(`^(?:(?:Bearer |Basic )?(?:\$\{[\w.]+\}|\$?\{(?:env|input):[\w.-]+\}|\$[A-Z_]+))?$`)
	s.token = regexp.MustCompile(`"(?:[^"\\]|\\.)*"?|'[^']*'?|(?://|/\*|#).*|[\s{}\[\],:=]+|[^\s{}\[\],:="]+(?:[:=][^\s,\]}"]+)*`)
	s.literal = regexp.MustCompile(`^(?:true|false|null|-|\d{1,3})$`)
	return s
})

func onlyRefers(value string) bool { return syntax().reference.MatchString(value) }

// mask reads a line as JSON, TOML or YAML would, keeping its keys and punctuation.
func (e *excerpter) mask(number int) {
	line := e.lines[number-1]
	e.line, e.masked, e.starts = number, nil, nil
	column, key, end := 0, "", 0
	tokens := syntax().token.FindAllStringIndex(line, -1)
	for _, at := range tokens {
		if at[0] < end {
			continue
		}
		// Only whole tokens are joined, since the rest of one could pass for punctuation.
		if strings.HasSuffix(line[:at[0]], ": ") {
			joined := at[0] + e.bareLength(line[at[0]:])
			if _, whole := slices.BinarySearchFunc(tokens, joined, func(token []int, end int) int { return token[1] - end }); whole {
				at[1] = max(at[1], joined)
			}
		}
		token := line[at[0]:at[1]]
		end = at[1]
		e.starts = append(e.starts, [2]int{column, len(e.masked)})
		column += utf8.RuneCountInString(token)
		before, after := strings.TrimRight(line[:at[0]], " \t"), strings.TrimLeft(line[at[1]:], " \t")
		opens := before == "" || strings.ContainsAny(before[len(before)-1:], "{,-")
		isKey := (opens || token[0] == '"' && !strings.ContainsAny(before[len(before)-1:], ":=")) && (strings.HasPrefix(after, ":") || strings.HasPrefix(after, "="))
		if isKey {
			key = strings.ToLower(token)
		}
		isLimit := strings.Trim(token, "0123456789") == "" && (strings.Contains(key, "timeout") || strings.Contains(key, "port"))
		e.masked = append(e.masked, []rune(e.show(token, isKey || isLimit || before == "[" && strings.HasPrefix(token, "mcp_servers")))...)
	}
	e.starts = append(e.starts, [2]int{column, len(e.masked)})
}

// bareLength returns the length of the file's value that text starts with, or 0. YAML needs no quotes round several words.
func (e *excerpter) bareLength(text string) int {
	const longest = 1000
	text = text[:min(len(text), longest)]
	if _, vouched := e.shown[text]; vouched {
		return len(text)
	}
	text = strings.TrimSpace(text[:max(0, strings.IndexAny(text, ",}#"))])
	if _, vouched := e.shown[text]; vouched {
		return len(text)
	}
	return 0
}

func (e *excerpter) show(token string, harmless bool) string {
	switch {
	case strings.ContainsAny(token[:1], " \t{}[],:="), syntax().literal.MatchString(token):
		return token
	case token[0] == '#':
		return "# …"
	case strings.HasPrefix(token, "//"), strings.HasPrefix(token, "/*"):
		return token[:2] + " …"
	case harmless:
		return secret.Redact(token)
	}
	quote, value := "", token
	switch token[0] {
	case '"':
		quote, value = `"`, rawjson.String([]byte(token))
	case '\'':
		quote, value = "'", strings.Trim(token, "'")
	}
	shown, vouched := e.shown[value]
	if !vouched || value == "" && len(token) != 2 {
		return quote + secret.Mask + quote
	}
	shown = secret.Hide(shown, e.known.Known(shown))
	if shown == value {
		return token
	}
	if quote == `"` {
		return string(rawjson.Quote(shown))
	}
	return quote + shown + quote
}

// around cuts the masked line at the start of the token that holds a column.
func (e *excerpter) around(column int) finding.Excerpt {
	const reach = 200
	at := e.starts[max(0, sort.Search(len(e.starts), func(i int) bool { return e.starts[i][0] >= column })-1)]
	cut := at[1]
	// Within punctuation, which is never masked, the column is exact.
	if cut < len(e.masked) && strings.ContainsRune(" \t{}[],:=", e.masked[cut]) {
		cut = min(cut+column-1-at[0], len(e.masked))
	}
	return finding.Excerpt{Before: string(e.masked[max(0, cut-reach):cut]), After: string(e.masked[cut:min(len(e.masked), cut+reach)])}
}
