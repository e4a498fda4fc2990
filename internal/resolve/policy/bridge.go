package policy

import (
	"maps"
	"slices"
	"strings"

	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/launcher"
)

// Bridged is a remote server that a local command, such as mcp-remote, relays to.
type Bridged struct {
	URL string
	Arg int // the index in argv of the word that holds it; 0 if it is in env
}

// isKnownBridge reports whether a program or package relays to the URL that it is given.
func isKnownBridge(name string) bool {
	return name == "mcp-remote" || name == "mcp-remote-client" || name == "mcp-proxy" || name == "supergateway"
}

// startsCommand reports whether a package is a bridge whose arguments have it start a local server.
func startsCommand(pkg launcher.Package, args []string) bool {
	has := func(flag string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, flag) })
	}
	switch {
	case pkg.Name == "supergateway":
		return has("--stdio")
	case pkg.Name != "mcp-proxy":
		return false
	case pkg.Registry == launcher.NPM, has("--named-server"): // npm's package of that name does nothing else
		return true
	}
	// The first operand is a URL or a command.
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "-H", arg == "--headers":
			i += 2
		case takesNoServer(arg), slices.Contains([]string{"--transport", "--client-id", "--client-secret", "--log-level"}, arg),
			arg == "--verify-ssl" && i+2 < len(args) && !strings.HasPrefix(args[i+1], "-") && !isWebURL(args[i+1]):
			i++
		case i == 0 && arg == pkg.Name: // the program, after --from
		case !strings.HasPrefix(arg, "-"):
			return !isWebURL(arg) && !hasVariable(arg)
		}
	}
	return false
}

// bridgeName returns the bare name in a word, if it is or sounds like a bridge's.
func bridgeName(word string) string {
	word = strings.ToLower(word)
	if strings.HasPrefix(word, "-") || !strings.Contains(word, "mcp") && !strings.Contains(word, "supergateway") || strings.Contains(word, "://") {
		return ""
	}
	name := launcher.Program(word)
	if end := strings.IndexAny(name, "@:=<>["); end >= 0 {
		name = name[:end]
	}
	for _, sign := range [...]string{"remote", "proxy", "bridge", "gateway", "relay", "adapter", "fastmcp", "mcpbus"} {
		if strings.Contains(name, sign) {
			return name
		}
	}
	return ""
}

// takesNoServer reports whether a flag's value is something other than the server, even if it is a URL.
func takesNoServer(flag string) bool {
	return slices.Contains([]string{"--header", "--headers", "-H", "--resource", "--oauth2Bearer", "--cors", "--allow-origin", "--baseUrl", "--host", "--port",
		"--static-oauth-client-metadata", "--static-oauth-client-info", "--token-url", "--registry", "--index-url", "--index", "--from", "--with", "--spec"}, flag)
}

// BridgedServers returns the remote servers that a command relays to: each URL that it gives to a program that is
// named like a bridge, and each URL of an MCP endpoint that it gives to any other.
func BridgedServers(argv []string, env map[string]string) (found []Bridged) {
	bridge, bridgeAt, flag := "", 0, ""
	for i, argument := range argv {
		words := []string{argument}
		// A URL is never split, since its host may come after a space.
		name, value, _ := strings.Cut(argument, "=")
		if strings.Contains(argument, " ") && !takesNoServer(flag) && !takesNoServer(name) && !isWebURL(argument) && (strings.Contains(name, " ") || !isWebURL(value)) {
			words = ShellWords(argument)
		}
		for _, word := range words {
			if name, value, joined := strings.Cut(word, "="); joined && !takesNoServer(flag) && !strings.ContainsAny(name, ":/$<>~!") && !strings.HasPrefix(value, "=") {
				flag, word = name, value
			}
			switch {
			case takesNoServer(flag):
				word = "" // a value, whatever it looks like
			case isWebURL(word):
				if bridge != "" || isEndpoint(word) {
					found = append(found, Bridged{word, i})
				}
			case hasVariable(word) && bridgeName(word) == "":
				if found == nil && isKnownBridge(bridge) && (len(words) == 1 || bridgeAt == i) || bridge != "" && namesURL(word) {
					found = append(found, Bridged{word, i})
				}
			case !isKnownBridge(bridge) && bridgeName(word) != "":
				bridge, bridgeAt = bridgeName(word), i
			}
			flag = word
		}
	}
	if bridge == "" || found != nil {
		return found
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if value := env[name]; namesURL(name) && (isWebURL(value) || hasVariable(value)) {
			found = append(found, Bridged{URL: value})
		}
	}
	return found
}

// ShellWords splits text that may be a shell line into its words, roughly, and drops their quotes.
func ShellWords(text string) []string {
	words := strings.Fields(text)
	for i, word := range words {
		words[i] = strings.Trim(word, `"';()`)
	}
	return words
}

// isWebURL goes by the scheme alone, as a URL parser reads it, so that a URL which doesn't parse is judged too.
func isWebURL(text string) bool {
	scheme, _, ok := strings.Cut(text, ":")
	if !ok {
		return false
	}
	scheme = strings.Map(func(r rune) rune {
		if r <= ' ' {
			return -1
		}
		return r
	}, strings.ToLower(scheme))
	return scheme == "http" || scheme == "https" || scheme == "ws" || scheme == "wss"
}

func isEndpoint(url string) bool {
	u, err := entry.ParseURL(url)
	path := strings.TrimRight(u.Path, "/")
	return err == nil && (path == "/mcp" || strings.HasSuffix(path, "/sse") ||
		strings.HasSuffix(path, "/mcp") && u.Host != "github.com" && u.Host != "gitlab.com")
}

func namesURL(name string) bool {
	name = strings.ToUpper(name)
	return strings.Contains(name, "URL") || strings.Contains(name, "URI") && !strings.Contains(name, "SECURI") || strings.Contains(name, "ENDPOINT")
}

// remotes returns a reading for each server that the command relays to.
func (s *subject) remotes() []*subject {
	if s.bridged == nil {
		s.bridged = []*subject{}
		for _, b := range BridgedServers(s.argv, s.Entry.Env) {
			remote := &Server{Name: s.Name, Entry: entry.Entry{Type: entry.HTTP, URL: b.URL}}
			s.bridged = append(s.bridged, &subject{Server: remote, url: b.URL, open: hasVariable(b.URL)})
		}
	}
	return s.bridged
}

// bridgeDenial refuses a command that relays to a denied URL.
func (l *lists) bridgeDenial(readings []*subject) Verdict {
	if !l.deny.has(byURL) {
		return Verdict{}
	}
	for _, s := range readings {
		if r := l.deny.first(func(r *rule, s *subject) bool { return r.kind == byURL && r.denies(s) }, s.remotes()...); r != nil {
			return Verdict{Denied: true, Field: "args", Reason: "relays to a URL that matches " + r.String()}
		}
	}
	return Verdict{}
}

// bridgeOmission refuses a command that relays to a server which the allowlist would refuse, unless a rule names
// that very command.
func (l *lists) bridgeOmission(readings []*subject) Verdict {
	if l.allowFiles == nil {
		return Verdict{}
	}
	for _, s := range readings {
		if len(s.remotes()) == 0 || l.allow.first(func(r *rule, s *subject) bool { return r.kind == byCommand && r.allows(s) }, s) != nil {
			continue
		}
		for _, remote := range s.remotes() {
			if verdict := l.omission([]*subject{remote}); verdict.Denied {
				verdict.Field, verdict.Reason = "args", "it relays to a remote server, and "+verdict.Reason
				return verdict
			}
		}
	}
	return Verdict{}
}
