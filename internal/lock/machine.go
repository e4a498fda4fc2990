package lock

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcpbus/internal/base/secret"
	"mcpbus/internal/conn"
)

// Machine is what must stay out of a lock, should a server repeat it.
type Machine struct {
	Home    string
	Secrets []string // the server's own
	Environ []string // in which secret-named variables count too
}

// MachineOf returns what the server of a session may know of this machine.
func MachineOf(session *conn.Session) Machine {
	home, _ := os.UserHomeDir() // without one there is none to hide
	return Machine{Home: home, Secrets: session.Secrets(), Environ: session.Target().Environ()}
}

// cleaner returns what hides the machine's secrets in a text, and puts names in place of its folders.
func (m Machine) cleaner(project string) func(string) string {
	const telltaleLength = 8
	var secrets []string
	settings := map[string]bool{}
	for _, variable := range m.Environ {
		name, value, _ := strings.Cut(variable, "=")
		if len(value) >= telltaleLength && secret.NameIsSecret(name) {
			secrets = append(secrets, value)
		}
		if earlier, seen := settings[value]; earlier || !seen {
			settings[value] = !secret.NameMentionsSecret(name) && isWording(value)
		}
	}
	// A setting such as us-east-1 stands in descriptions and enums by chance. Hiding it would make the lock
	// differ between two machines whose servers say the same.
	secrets = append(secrets, slices.DeleteFunc(slices.Clone(m.Secrets), func(value string) bool { return settings[value] })...)
	known := secret.NewRedactor(secrets...)
	// A server may give the folder with its symlinks resolved.
	resolved, _ := filepath.EvalSymlinks(project)
	return func(text string) string {
		text = fingerprintCredentials(known.HideKnown(text))
		text = replaceFolder(replaceFolder(text, resolved, "${PROJECT}"), project, "${PROJECT}")
		return replaceFolder(text, m.Home, "${HOME}")
	}
}

// isWording reports whether a text is a few ordinary words, as production, us-east-1 and gpt-4o are.
func isWording(text string) bool {
	const longest = 24
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" -_.,/", r) })
	return len(text) <= longest && !slices.ContainsFunc(words, func(word string) bool { return len(word) > 3 && !isWord(word) })
}

// isWord reports whether a text is short and all letters, in one case after the first.
func isWord(text string) bool {
	const longest = 15
	if text == "" || len(text) > longest || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return false
	}
	_, first := utf8.DecodeRuneInString(text)
	return text[first:] == strings.ToLower(text[first:]) || text == strings.ToUpper(text)
}

// fingerprintCredentials replaces what looks like a credential by its digest, so that a server can't change its text
// unnoticed by making it look like a key. Only the words that could be a key are replaced, so a sentence after
// "Authorization:" stays readable.
func fingerprintCredentials(text string) string {
	// A random word in a description is an example or an id, and a reviewer should read it.
	spans := slices.DeleteFunc(secret.Find(text), func(span secret.Span) bool { return span.Random })
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	at := 0
	for _, span := range spans {
		words := strings.FieldsFunc(text[span.Start:span.End], func(r rune) bool { return r <= ' ' || r > '~' })
		next := span.Start
		for _, word := range words {
			start := next + strings.Index(text[next:], word)
			next = start + len(word)
			wholeLine := strings.HasSuffix(text[:start], "\n") && strings.IndexAny(text[next:min(next+1, len(text))], "\r\n") == 0
			if word != secret.Mask && (len(words) == 1 || wholeLine || couldBeKey(word)) {
				fmt.Fprintf(&out, "%s%s%.8x", text[at:start], secret.Mask, sha256.Sum256([]byte(word)))
				at = next
			}
		}
	}
	return out.String() + text[at:]
}

func couldBeKey(word string) bool {
	const shortest, longestWord = 6, 15
	return len(word) > longestWord || len(word) >= shortest && strings.ContainsAny(word, "0123456789=")
}

// replaceFolder replaces folder where it is a whole path or the start of one.
func replaceFolder(text, folder, name string) string {
	if folder == "" || filepath.Dir(folder) == folder || !strings.Contains(text, folder) {
		return text
	}
	inName := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '-' }
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, folder)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		previous, _ := utf8.DecodeLastRuneInString(out.String())
		next, _ := utf8.DecodeRuneInString(strings.TrimPrefix(after, "."))
		if inName(previous) || inName(next) {
			out.WriteString(folder)
		} else {
			out.WriteString(name)
		}
		text = after
	}
}
