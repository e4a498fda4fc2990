// Package secret tells what is secret-like and hides it, in configuration and in free text.
package secret

import (
	"strconv"
	"strings"
)

// Mask stands for a hidden value.
const Mask = "***"

// NameMentionsSecret reports whether the name of a variable, header, flag or field mentions a secret.
func NameMentionsSecret(name string) bool {
	if name == "PWD" || name == "OLDPWD" || name == "SSH_AUTH_SOCK" {
		return false
	}
	for rest := name; rest != ""; {
		var word string
		word, rest = nextWord(rest)
		if secretWord(word) {
			return true
		}
	}
	return false
}

// NameIsSecret reports whether a value of that name is the secret itself, as that of --api-key is and that of
// --api-key-file, --auth-type or --no-auth is not.
func NameIsSecret(name string) bool {
	if !NameMentionsSecret(name) {
		return false
	}
	first, rest := nextWord(name)
	last := first
	for rest != "" {
		last, rest = nextWord(rest)
	}
	switch first {
	case "no", "disable", "enable", "skip", "use", "public", "sort", "primary", "max", "progress", "page", "next":
		return false
	}
	switch last {
	case "file", "path", "dir", "type", "mode", "method", "name", "env", "var", "limit", "timeout", "ttl", "port", "host",
		"endpoint", "provider", "stdin", "user", "username", "scope", "scopes", "enabled", "required", "server", "id",
		"error", "exception": // as in KeyError: 'API_KEY', which names what is missing
		return false
	case "url", "uri":
		return strings.Contains(strings.ToLower(name), "webhook")
	}
	return true
}

func secretWord(word string) bool {
	switch word = strings.TrimRight(word, "0123456789"); word {
	case "key", "keys", "pass", "pwd", "pw", "auth", "authorization", "bearer", "cookie", "sig", "signature", "dsn", "pat", "jwt",
		"creds", "webhook", "pin", "otp", "dbpass", "dbpwd":
		return true
	}
	for _, end := range [...]string{"token", "secret", "secrets", "password", "passwd", "passphrase", "passcode", "credential", "credentials",
		"apikey", "accesskey", "secretkey", "privatekey", "authkey", "appkey", "licensekey"} {
		if strings.HasSuffix(word, end) {
			return true
		}
	}
	return false
}

// nextWord returns the first word of a snake_case, kebab-case or camelCase name, in lower case.
func nextWord(name string) (word, rest string) {
	start := 0
	for start < len(name) && !isAlphanumeric(name[start]) {
		start++
	}
	end := start
	for end < len(name) && isAlphanumeric(name[end]) && (end == start || !isUpper(name[end]) || isUpper(name[end-1])) {
		end++
	}
	return strings.ToLower(name[start:end]), name[end:]
}

// Harmless reports whether a variable's value may be shown: it is empty, or a path, number or boolean
// under a name that isn't secret-like.
func Harmless(name, value string) bool {
	if value == "" {
		return true
	}
	if NameMentionsSecret(name) {
		return false
	}
	if _, err := strconv.ParseBool(value); err == nil {
		return true
	}
	return isNumber(value) || isPath(value) && len(Find(value)) == 0
}

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil && strings.Trim(text, "-.0123456789") == ""
}

func isPath(text string) bool {
	// Base64 may start with a slash.
	if strings.HasSuffix(text, "=") || strings.ContainsAny(text, "\n+") || strings.Contains(text, "://") {
		return false
	}
	for _, start := range [...]string{"/", "./", "../", "~/", `.\`, `..\`, `\\`} {
		if strings.HasPrefix(text, start) {
			return true
		}
	}
	return text == "." || text == ".." || text == "~" || len(text) > 2 && text[1] == ':' && (text[2] == '\\' || text[2] == '/')
}

func isUpper(c byte) bool        { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool        { return 'a' <= c && c <= 'z' }
func isDigit(c byte) bool        { return '0' <= c && c <= '9' }
func isAlphanumeric(c byte) bool { return isLower(c) || isUpper(c) || isDigit(c) }
func isWordByte(c byte) bool     { return isAlphanumeric(c) || c == '_' || c == '-' }
