package secret

import (
	"slices"
	"strings"
)

// findRandom returns the key of an unknown issuer that starts with the word text[start:end]: a long random run,
// bare or after a short prefix. Digests, commit ids, UUIDs and the names of files and hosts are not keys.
func findRandom(text string, start, end int, inURL bool) (Span, bool) {
	const shortest = 20
	before := text[:start]
	if strings.HasSuffix(before, ":") && text[start] == '-' {
		start++ // the default of ${NAME:-…}
	}
	if !inURL && strings.ContainsAny(before[max(0, len(before)-1):], `/\+`) {
		return Span{}, false // a part of a path, or of base64 that is no key
	}
	if strings.HasSuffix(before, "://") {
		return Span{}, false // a host's name is public, and a reviewer must see it
	}
	isKey := end-start >= shortest && isRandomWord(text[start:end])
	if !inURL && end < len(text) && strings.IndexByte("/+=", text[end]) >= 0 {
		encoded := runEnd(text, start, isBase64)
		if encoded >= end && looksRandom(text[start:encoded]) {
			isKey, end = true, runEnd(text, encoded, func(c byte) bool { return c == '=' })
		}
	}
	if !isKey || hasExtension(text[end:]) || namesIdentifier(strings.TrimRight(before[max(0, len(before)-40):], `=:@/ "'`)) {
		return Span{}, false
	}
	return Span{Start: start, End: end, Kind: "a key", Random: true}, true
}

// isRandomWord reports whether a word is random as a whole, or from after a prefix such as fc- or acme_live_.
func isRandomWord(word string) bool {
	const longestPrefix, shortestHex, commitID, shortestBody = 20, 32, 40, 20
	for at := 0; at < min(len(word), longestPrefix); at++ {
		if word[at] != '-' && word[at] != '_' {
			continue
		}
		prefix, rest := word[:at], word[at+1:]
		if namesIdentifier(prefix) {
			return false
		}
		body := rest[:runEnd(rest, 0, isAlphanumeric)]
		switch {
		case at == 0 || isDigit(word[0]) || len(body) < shortestBody:
		case strings.Trim(body, "0123456789abcdefABCDEF") == "":
			// A build or an archive is named NAME-COMMIT, and a page Title-ID.
			named := word[at] == '-' && (len(body) == commitID || isUpper(word[0]) && isLower(word[1]))
			return len(body) >= shortestHex && (!named || NameMentionsSecret(prefix)) && changes(body) > 0
		case changes(body)*5 >= len(body) && (!readsAsWords(body) || strings.ToLower(body) == body && changes(body) >= 6):
			return true
		}
	}
	if isBareKey(word) {
		return true
	}
	// Some issuers put no sign between their prefix and the digits.
	if prefix := strings.TrimRight(word, "0123456789abcdef"); len(word)-len(prefix) >= shortestHex && prefix != "" && runEnd(prefix, 0, isLower) == len(prefix) {
		return len(prefix) > 1 && !namesIdentifier(prefix) && !namesIdentifier(prefix+word[len(prefix):][:1]) && changes(word) > 0
	}
	return strings.Trim(word, "0123456789abcdefABCDEF-x") != "" && len(word) >= 24 && strings.ToLower(word) != word &&
		changes(word)*3 >= len(word) && !readsAsWords(word) && longestRun(word) >= 11
}

// isBareKey reports whether a word without a prefix is random, and has the form of no digest.
func isBareKey(word string) bool {
	const md5, longestSuffix, shortestInOneCase = 32, 6, 24
	body, suffix, hasSuffix := strings.Cut(word, "-")
	switch isHex := strings.Trim(strings.TrimPrefix(body, "0x"), "0123456789abcdefABCDEF") == ""; {
	case isHex && hasSuffix: // the key's region, as in -us21
		return len(body) == md5 && changes(body) > 0 && len(suffix) <= longestSuffix && changes(suffix) == 1 && isLower(suffix[0])
	case isHex:
		isDigest := slices.Contains([]int{40, 56, 64, 96, 128}, len(body))
		return len(body) > md5 && !isDigest && !strings.HasPrefix(body, "0x") && changes(body)*5 >= len(body)
	case runEnd(word, 0, isAlphanumeric) < len(word):
		return false
	case strings.ToLower(word) == word || strings.ToUpper(word) == word:
		// A hexadecimal tail is judged by its prefix.
		return len(word) >= shortestInOneCase && changes(word) >= 6 && len(word)-len(strings.TrimRight(word, "0123456789abcdef")) < md5
	}
	return changes(word)*5 >= len(word)*2 && !readsAsWords(word) && !isCamelCase(word)
}

// isCamelCase reports whether most of a word is in capitalised words, however short, as in GetS3ObjectByIdV2Async.
func isCamelCase(word string) bool {
	inWords := 0
	for at := 0; at < len(word); at++ {
		if end := runEnd(word, at+1, isLower); (at == 0 || isUpper(word[at])) && end > at+1 && strings.ContainsAny(word[at:end], "aeiouyAEIOU") {
			inWords, at = inWords+end-at, end-1
		}
	}
	return inWords*10 >= len(word)*7
}

// findPadded returns the key in padded base64 that starts with the word text[start:end]. Its slashes are no path's.
func findPadded(text string, start, end int, inURL bool) (Span, bool) {
	const shortest = 22
	if end == len(text) || strings.IndexByte("/+=", text[end]) < 0 {
		return Span{}, false
	}
	before := text[max(0, start-40):start]
	lead := strings.TrimRight(before, "/+")
	if inURL {
		// The port, and words of the path, stay readable.
		if strings.HasSuffix(lead, ":") || strings.HasSuffix(before, ".") || end-start > 1 && text[end] == '/' && strings.ToLower(text[start:end]) == text[start:end] {
			return Span{}, false
		}
	} else if lead != "" && strings.IndexByte(` ="'`, lead[len(lead)-1]) < 0 {
		return Span{}, false
	}
	padding := runEnd(text[:min(len(text), start+lookahead)], start, isBase64)
	body, stop := text[start:padding], runEnd(text[:min(len(text), padding+2)], padding, func(c byte) bool { return c == '=' })
	isKey := len(body) >= shortest && stop > padding && (stop == len(text) || !isWordByte(text[stop])) &&
		strings.ToLower(body) != body && changes(body)*3 >= len(body) && !readsAsWords(body)
	return Span{Start: start, End: stop, Kind: "a key", Random: true}, isKey && !namesIdentifier(strings.TrimRight(before, `=:@/+ "'`))
}

func isBase64(c byte) bool { return isAlphanumeric(c) || c == '/' || c == '+' }

// readsAsWords reports whether most of a text is in syllables, as in AzureFunctionsV2Endpoint.
func readsAsWords(text string) bool {
	inWords := 0
	for at := 0; at < len(text); at++ {
		if end := runEnd(text, at, isLower); end > at {
			if end-at >= 3 && strings.ContainsAny(text[at:end], "aeiouy") {
				inWords += end - at
			}
			at = end
		}
	}
	return inWords*5 >= len(text)*3
}

func longestRun(word string) (longest int) {
	for part := range strings.FieldsFuncSeq(word, func(r rune) bool { return r == '-' || r == '_' }) {
		longest = max(longest, len(part))
	}
	return longest
}

// namesIdentifier reports whether the last word of a text says that what follows is a digest or a public id.
func namesIdentifier(text string) bool {
	last := ""
	for rest := text; rest != ""; {
		last, rest = nextWord(rest)
	}
	switch strings.TrimRight(last, "0123456789") {
	case "sha", "md", "blake", "hash", "digest", "checksum", "integrity", "fingerprint", "commit", "rev", "revision", "ref", "git", "build",
		"id", "ids", "uuid", "guid", "org", "proj", "project", "account", "acct", "client", "tenant", "team", "workspace", "address":
		return true
	}
	return last == "h1"
}

func hasExtension(after string) bool {
	const longest = len(".json")
	end := runEnd(after, 1, isLower)
	return strings.HasPrefix(after, ".") && end > 1 && end <= longest && (end == len(after) || !isWordByte(after[end]))
}

// looksRandom reports whether a word is long and changes between cases and digits more often than a name does.
func looksRandom(word string) bool {
	const shortest = 24
	return len(word) >= shortest && strings.ToLower(word) != word && strings.ToUpper(word) != word && changes(word)*2 >= len(word)
}

// changes counts where a word goes between upper case, lower case and digits.
func changes(word string) (count int) {
	for i := 1; i < len(word); i++ {
		if isUpper(word[i]) != isUpper(word[i-1]) || isDigit(word[i]) != isDigit(word[i-1]) {
			count++
		}
	}
	return count
}
