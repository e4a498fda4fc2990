package policy

import (
	"fmt"
	"slices"
	"strings"

	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/launcher"
)

// Server is what a policy judges.
type Server struct {
	Name  string
	Entry entry.Entry // with its variables filled in
	// Written is the entry before that, and Passed the variables that its host hands on by name. allowedVariables judges both.
	Written entry.Entry
	Passed  []string
	// SkipAllowlist exempts an administrator's own server from the host's allowlist, but not from a policy file's.
	SkipAllowlist bool
}

// Verdict is a policy's answer. The zero Verdict admits.
type Verdict struct {
	Denied   bool
	Reason   string // names the deciding rule and its file, and quotes nothing of the server's but a flag's or variable's name
	ByHost   bool   // Claude Code refuses it too
	Field    string // the key of the entry that decided: command, args, url or type; empty for the name
	Variable string // the variable that decided, if one did
	Remedy   string // the change to the policy that would allow the server, if an addition can
}

// subject is one reading of a server's command or URL.
type subject struct {
	*Server
	argv []string
	url  string
	// open says that variables in the text stand for any value.
	open bool

	parsed    *entry.URL
	tried     bool
	mentioned []launcher.Package
	pkg       launcher.Package
	doubt     string
	bridged   []*subject
}

func newSubject(s *Server, e entry.Entry) *subject {
	return &subject{Server: s, argv: e.Argv(), url: e.URL}
}

func (s *subject) parsedURL() *entry.URL {
	if !s.tried && s.url != "" {
		if u, err := entry.ParseURL(s.url); err == nil {
			s.parsed = &u
		}
		s.tried = true
	}
	return s.parsed
}

func (s *subject) launched() (pkg launcher.Package, doubt string) {
	if s.pkg.Name == "" && s.doubt == "" {
		s.pkg, s.doubt = launched(s.argv, s.Entry.Env)
	}
	return s.pkg, s.doubt
}

func (s *subject) mentions() []launcher.Package {
	if s.mentioned == nil {
		s.mentioned = append([]launcher.Package{}, launcher.Mentioned(s.argv)...)
	}
	return s.mentioned
}

func (s *subject) hasVariable() bool {
	return hasVariable(s.url) || slices.ContainsFunc(s.argv, hasVariable)
}

// hasVariable also sees a plugin's options, such as ${user_config.host}.
func hasVariable(text string) bool { return strings.Contains(text, "${") }

// Judge applies deny, then allow, to a server that is about to be used.
func (p *Policy) Judge(server Server) Verdict {
	if !p.Restricts() {
		return Verdict{}
	}
	return p.judgeFilled(server)
}

func (p *Policy) judgeFilled(server Server) Verdict {
	s := newSubject(&server, server.Entry)
	denied, allowed := []*subject{s}, []*subject{s}
	// A value may itself hold a variable, which a launcher's shell could fill in.
	if s.hasVariable() {
		again := func(list string) *subject {
			return newSubject(&server, server.Entry.Map(func(_ entry.Field, text string) string { return p.variables.expand(list, text) }))
		}
		denied, allowed = append(denied, again(DenyKey)), append(allowed, again(AllowKey))
	}
	return p.judge(denied, allowed)
}

// JudgeWritten judges an entry before expansion, for whatever machine it may run on. A variable can then be
// anything, so it passes only an allow rule with the same text. Each of environments is a set of values
// that the entry's own repository gives, under which it must pass too. Nor may any of
// defaults, the entry as it runs when its options are left alone, be denied.
func (p *Policy) JudgeWritten(server Server, environments []map[string]string, defaults ...entry.Entry) Verdict {
	server.Written = server.Entry
	written := newSubject(&server, server.Entry)
	denied, allowed := []*subject{written}, []*subject{written}
	written.open = written.hasVariable()
	if written.open {
		for _, e := range defaults {
			denied = append(denied, newSubject(&server, e.Expand(nil).Entry))
		}
		target := entry.Entry{Type: server.Entry.Type, Command: server.Entry.Command, Args: server.Entry.Args, URL: server.Entry.URL}
		unset := newSubject(&server, target.Expand(nil).Entry)
		if p.DeniesTargets(target.Remote()) {
			denied = append(denied, unset, newSubject(&server, target.Expand(func(string) (string, bool) { return "", true }).Entry))
		}
		var names []string
		for _, text := range append(slices.Clip(written.argv), written.url) {
			for ref := range entry.References(text) {
				names = append(names, ref.Name)
			}
		}
		for _, env := range environments {
			if !slices.ContainsFunc(names, func(name string) bool { _, set := env[name]; return set }) {
				continue
			}
			lookup := func(name string) (value string, set bool) { value, set = env[name]; return value, set }
			once := target.Expand(lookup).Entry
			if s := newSubject(&server, once); s.url != unset.url || !slices.Equal(s.argv, unset.argv) {
				s.open = s.hasVariable()
				denied, allowed = append(denied, s, newSubject(&server, once.Expand(lookup).Entry)), append(allowed, s)
			}
		}
	}
	return p.judge(denied, allowed)
}

// judge refuses a server if any reading in denied matches a deny rule, or any in allowed matches no allow rule.
func (p *Policy) judge(denied, allowed []*subject) Verdict {
	server := denied[0].Server
	for i := range p.all {
		l := &p.all[i]
		verdict := l.denial(denied)
		if !verdict.Denied && (i > 0 || !server.SkipAllowlist) {
			verdict = l.omission(allowed)
		}
		if verdict.Denied {
			verdict.ByHost = i == 0
			return verdict
		}
	}
	// The host itself looks no further than the command.
	for i := range p.all {
		l := &p.all[i]
		verdict := l.bridgeDenial(denied)
		if !verdict.Denied && (i > 0 || !server.SkipAllowlist) {
			verdict = l.bridgeOmission(allowed)
		}
		if verdict.Denied {
			return verdict
		}
	}
	for _, file := range p.files {
		if verdict := file.withheld(allowed); verdict.Denied {
			return verdict
		}
		if file.transports != nil && !slices.Contains(file.transports, server.Entry.Type) {
			return Verdict{Denied: true, Field: "type", Remedy: "add " + server.Entry.Type + " to allowedTransports",
				Reason: fmt.Sprintf("its transport, %s, is not among allowedTransports in %s", server.Entry.Type, file.Document.Path)}
		}
	}
	return Verdict{}
}

func (l *lists) denial(readings []*subject) Verdict {
	if r := l.deny.first((*rule).denies, readings...); r != nil {
		return Verdict{Denied: true, Reason: "matches " + r.String(), Field: r.field()}
	}
	return Verdict{}
}

func (l *lists) omission(readings []*subject) Verdict {
	if l.allowFiles == nil {
		return Verdict{}
	}
	remote := readings[0].Entry.Remote()
	pinned := (remote || readings[0].argv != nil) && l.allow.pinsTarget(remote)
	allows := func(r *rule, s *subject) bool { return (r.kind != byName) == pinned && r.allows(s) }
	for i, s := range readings {
		if l.allow.first(allows, s) == nil {
			verdict := l.explain(s, pinned, i > 0)
			verdict.Remedy = fmt.Sprintf("add %s to %s", s.allowingRule(l.strict), AllowKey)
			return verdict
		}
	}
	return Verdict{}
}

func (l *lists) explain(s *subject, pinned, reexpanded bool) Verdict {
	where := AllowKey + " in " + strings.Join(l.allowFiles, ", ")
	switch {
	case len(l.allow.rules) == 0:
		return Verdict{Denied: true, Reason: where + " is empty, which allows no server"}
	case !pinned && !l.allow.has(byName):
		if s.Entry.Remote() {
			return Verdict{Denied: true, Reason: where + " has no serverUrl, so it allows no remote server"}
		}
		return Verdict{Denied: true, Reason: fmt.Sprintf("%s has no rule that can allow a server of type %s", where, s.Entry.Type)}
	case !pinned:
		return Verdict{Denied: true, Reason: "its name matches no serverName of " + where}
	}
	verdict := Verdict{Denied: true, Field: "command", Reason: "its command matches no rule of " + where}
	if s.Entry.Remote() {
		verdict.Field, verdict.Reason = "url", "its URL matches no serverUrl of "+where
	}
	pkg, doubt := s.launched()
	named := l.allow.first(func(r *rule, _ *subject) bool { return r.pkg.namesPackage(pkg) }, s)
	switch {
	case reexpanded:
		verdict.Reason += " once its variables are filled in"
	case doubt == "" && named != nil:
		verdict.Reason += fmt.Sprintf(": %s needs one exact version that matches %s%s", named.label(), named.pkg.version, named.because())
	case s.open:
		verdict.Reason += ": a variable can be anything, so it needs a rule with the same text"
	case doubt != "" && s.argv != nil && l.allow.has(byPackage):
		verdict.Reason += ": " + doubt
	case l.allow.first(func(r *rule, s *subject) bool { return r.kind == byName && r.allows(s) }, s) != nil:
		verdict.Reason += ", and beside such rules its name counts for nothing"
	}
	return verdict
}

func (r *rule) field() string {
	switch r.kind {
	case byName:
		return ""
	case byURL:
		return "url"
	}
	return "command"
}

func (r *rule) denies(s *subject) bool {
	switch r.kind {
	case byURL:
		return s.Entry.Remote() && (r.url.denies(s.parsedURL()) || s.open && s.url == r.written[0])
	case byCommand:
		return slices.Equal(s.argv, r.command) || s.open && slices.Equal(s.argv, r.written)
	case byPackage:
		return slices.ContainsFunc(s.mentions(), r.pkg.denies)
	}
	return s.Name == r.written[0]
}

func (r *rule) allows(s *subject) bool {
	switch {
	case r.kind == byURL && s.open:
		return s.Entry.Remote() && (r.url.everything || sameVariables(r.written[0], s.url))
	case r.kind == byURL:
		return s.Entry.Remote() && r.url.allows(s.parsedURL())
	case r.kind == byCommand && s.open:
		return slices.Equal(s.argv, r.written)
	case r.kind == byCommand:
		return slices.Equal(s.argv, r.command)
	case r.kind == byPackage:
		pkg, doubt := s.launched()
		return doubt == "" && r.pkg.allows(pkg)
	}
	return s.Name == r.written[0]
}

// sameVariables reports whether a pattern has a URL's very text up to the end of its last variable, and
// matches the rest.
func sameVariables(pattern, url string) bool {
	last := strings.LastIndex(url, "${")
	closing := strings.IndexByte(url[max(last, 0):], '}')
	if last < 0 || closing < 0 {
		return pattern == url
	}
	end := last + closing + 1
	if pattern == url || !strings.HasPrefix(pattern, url[:end]) || strings.Contains(url[end:], "@") {
		return pattern == url
	}
	standIn := func(text string) string {
		text = strings.ReplaceAll(text, "${user_config.", "${")
		return entry.Replace(text, func(ref entry.Reference) (string, bool) {
			if ref.Start == 0 {
				return "https", strings.HasPrefix(text[ref.End:], "://")
			}
			if text[ref.Start-1] == ':' {
				return "1", true
			}
			return "variable", true
		})
	}
	u, err := entry.ParseURL(standIn(url))
	p := parsePattern(standIn(pattern))
	return err == nil && p.allows(&u)
}
