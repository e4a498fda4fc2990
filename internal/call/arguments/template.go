package arguments

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	// The template library that mcp-go brings percent-encodes code points, not UTF-8.
	uritemplate "github.com/std-uritemplate/std-uritemplate/go/v2"

	"mcpbus/internal/base/rawjson"
)

// ExpandURI fills an RFC 6570 template from KEY=VALUE words. A repeated key makes a list.
// Any other URI is returned as it is.
func ExpandURI(template string, pairs []string) (string, error) {
	names, required, reserved := variablesOf(template)
	if len(names) == 0 && len(pairs) == 0 {
		return template, nil
	}
	texts := map[string][]string{}
	for _, pair := range pairs {
		a, err := parsePair(pair)
		if err != nil {
			return "", err
		}
		if !slices.Contains(names, a.key) {
			return "", badArgument("%s has no variable %q", template, a.key).
				WithHint("'mcpbus resource templates' lists the templates").Suggest(a.key, names)
		}
		if a.source == fromJSON {
			a.text = rawjson.Plain(rawjson.Value(a.text))
		}
		if slices.Contains(reserved, a.key) {
			a.text = escapeForReserved(a.text)
		}
		texts[a.key] = append(texts[a.key], a.text)
	}
	for _, name := range required {
		if texts[name] == nil {
			return "", badArgument("%s needs a value for %q", template, name).WithHint("add %s=VALUE", name)
		}
	}
	values := uritemplate.Substitutions{}
	for name, list := range texts {
		values[name] = list
		if len(list) == 1 {
			values[name] = list[0]
		}
	}
	uri, err := uritemplate.Expand(template, values)
	if err != nil {
		return "", badArgument("%s is not a URI template: %v", template, err).WithHint("'mcpbus resource templates' lists the templates")
	}
	return uri, nil
}

// variablesOf counts a variable as required unless its expression brings its own separator, as {?q} does.
// It is reserved if its expression keeps the delimiters in its value, as {+path} does.
func variablesOf(template string) (names, required, reserved []string) {
	if !strings.Contains(template, "{") {
		return nil, nil, nil
	}
	for _, expression := range regexp.MustCompile(`\{([+#./;?&]?)([\w.%,:*-]+)\}`).FindAllStringSubmatch(template, -1) {
		for name := range strings.SplitSeq(expression[2], ",") {
			name, _, _ = strings.Cut(strings.TrimSuffix(name, "*"), ":")
			names = append(names, name)
			if expression[1] == "" || expression[1] == "+" {
				required = append(required, name)
			}
			if expression[1] == "+" || expression[1] == "#" {
				reserved = append(reserved, name)
			}
		}
	}
	return names, required, reserved
}

// escapeForReserved encodes the ASCII that no URI may hold. In a reserved expression the library lets
// most of it pass, and after a % that starts no escape it drops or passes on what follows.
func escapeForReserved(text string) string {
	return regexp.MustCompile("%[[:xdigit:]]{2}|[[:cntrl:] %\"<>\\\\^`{|}]").ReplaceAllStringFunc(text, func(match string) string {
		if len(match) > 1 {
			return match
		}
		return fmt.Sprintf("%%%02X", match[0])
	})
}
