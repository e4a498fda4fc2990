package secret

import (
	"slices"
	"strings"
	"unicode"
)

// FindInArgs returns the credentials in each argument of a command line. Beyond what Find sees, those
// are the whole value of a secret-named flag, and of a header or login that is given to a program.
func FindInArgs(args []string) [][]Span {
	all := make([][]Span, len(args))
	var earlier, previous string
	for i, arg := range args {
		all[i], earlier, previous = FindInArg(earlier, previous, arg), previous, arg
	}
	return all
}

// FindInArg is FindInArgs for one argument, given the two before it.
func FindInArg(earlier, previous, arg string) []Span {
	flag := ""
	if strings.HasPrefix(previous, "-") && !hasValueAttached(previous) {
		flag = previous
	}
	spans := Find(arg)
	if namesIdentifier(flag) {
		spans = slices.DeleteFunc(spans, func(span Span) bool { return span.Random && span.Start == 0 })
	}
	for _, password := range afterShortFlag(earlier, previous, arg) {
		if !slices.ContainsFunc(spans, func(span Span) bool { return span.Start < password.End && password.Start < span.End }) {
			spans = append(spans, password)
			sortSpans(spans)
		}
	}
	name, value := secretTail(flag, arg)
	// Some proxies take a header as two words.
	if isHeaderFlag(earlier) && isWord(previous) && NameIsSecret(previous) && !strings.HasPrefix(arg, "--") {
		name, value = previous, arg
	}
	if value == "" || isStandIn(value) {
		return spans
	}
	whole := Span{Start: len(arg) - len(value), End: len(arg), Kind: "the value of " + name}
	for _, found := range spans {
		if found.Shaped {
			whole.Kind, whole.Shaped = found.Kind, true
		}
		whole.Start = min(whole.Start, found.Start)
	}
	return []Span{whole}
}

// hasValueAttached reports whether a flag has its value in the same word, as --name=x and docker's -eNAME have.
func hasValueAttached(flag string) bool {
	return strings.Contains(flag, "=") || len(flag) > 2 && flag[1] == 'e' && isUpper(flag[2])
}

// afterShortFlag finds the password that mysql, sshpass and the like take after -p. That flag also gives ports,
// packages and paths, so only a word of both cases and digits counts, and in the same word as -p only after -u.
func afterShortFlag(earlier, previous, arg string) (spans []Span) {
	const most = 10
	if previous != "-p" && !strings.Contains(arg, "-p") {
		return nil
	}
	at := 0
	for word := range strings.SplitSeq(arg, " ") {
		value, attached := strings.CutPrefix(word, "-p")
		follows := attached && (strings.HasPrefix(previous, "-u") || earlier == "-u") || previous == "-p" && earlier != "compose"
		if follows && len(spans) < most && looksLikePassword(value) {
			spans = append(spans, Span{Start: at + len(word) - len(value), End: at + len(word), Kind: "the value of -p", doubtful: true})
		}
		earlier, previous, at = previous, word, at+len(word)+1
	}
	return spans
}

func looksLikePassword(text string) bool {
	const shortest = 8
	has := func(class func(rune) bool) bool { return strings.ContainsFunc(text, class) }
	return len(text) >= shortest && !strings.ContainsAny(text, `/\{=`) && text[0] != '-' && text[0] != '$' && has(unicode.IsUpper) && has(unicode.IsLower) && has(unicode.IsDigit)
}

// secretTail returns the end of an argument that is a secret as a whole, and the name that makes it one.
func secretTail(flag, arg string) (name, value string) {
	if isFlag := strings.HasPrefix(arg, "--") || len(arg) == 2 && arg[0] == '-'; isFlag {
		flag = ""
	}
	if NameIsSecret(flag) {
		return flag, arg
	}
	if name, value, ok := strings.Cut(arg, "="); ok && isWord(name) {
		// In sh -c 'TOKEN=x exec server', what follows the value is the program.
		if (flag == "-c" || flag == "-lc" || flag == "-ec") && name == strings.ToUpper(name) {
			return "", ""
		}
		if NameIsSecret(name) {
			return name, value
		}
		flag, arg = name, value
	}
	name, value, _ = strings.Cut(arg, ":")
	value = strings.TrimLeft(value, " ")
	if strings.HasPrefix(value, "//") {
		return "", ""
	}
	const longHeader = 20
	switch {
	case isHeaderFlag(flag):
		if isWord(name) && (NameMentionsSecret(name) || len(value) >= longHeader) {
			return name, value
		}
	case flag == "-u", flag == "--user":
		if !isNumber(value) {
			return flag, value
		}
	}
	return "", ""
}

func isHeaderFlag(flag string) bool { return flag == "-H" || flag == "--header" || flag == "--headers" }

func isWord(text string) bool { return text != "" && runEnd(text, 0, isWordByte) == len(text) }
