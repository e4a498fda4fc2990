package resolve

import (
	"fmt"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/resolve/settings"
)

// view is who decides. The host knows nothing of our approvals, of policy files, or of the deny rules that
// we keep from a settings file that it ignores.
type view bool

const (
	asHost view = false
	asOurs view = true
)

func (s *server) decisionIn(v view) *decision {
	if v == asOurs {
		return &s.ours
	}
	return &s.host
}

// decide sets the state of each server. They come highest rank first.
func (r *resolver) decide(servers []*server) {
	for rank, s := range servers {
		s.rank = rank
		if s.fixed.state == "" {
			s.fixed = r.removal(s)
		}
		if s.fixed.state == "" {
			s.verdict = r.judge(s, s.expansion.Entry)
			s.helperAllowed = s.expansion.Entry.HeadersHelper != "" && (!s.needsApproval && s.scope != Local || r.state.Trusted() || r.pinned(s))
		}
	}
	r.merge(servers, asHost)
	r.merge(servers, asOurs)
}

// removal returns the decision for a server whose whole source is switched off, if it is.
func (g *Gate) removal(s *server) decision {
	if reason := g.exclusion(s); reason != "" {
		return decision{state: Denied, reason: reason, hint: askAdministrator}
	}
	switch {
	case s.foreign != nil:
	case (s.scope == User || s.scope == Local || s.scope == Project || s.origin.installed() && !s.named) && g.env.On("CLAUDE_CODE_SAFE_MODE"):
		return decision{state: Disabled, reason: "CLAUDE_CODE_SAFE_MODE is set", hint: "unset it"}
	case s.scope == ClaudeAI && g.env.Off("ENABLE_CLAUDEAI_MCP_SERVERS"):
		return decision{state: Disabled, reason: "ENABLE_CLAUDEAI_MCP_SERVERS is false", hint: "unset it"}
	case s.scope == ClaudeAI:
		const key = "disableClaudeAiConnectors"
		if setting := settings.Cite(key, g.files.Of().AnyTrue(key)); setting != "" {
			return decision{state: Disabled, reason: "switched off by " + setting, hint: "remove that setting"}
		}
	}
	return decision{}
}

const askAdministrator = "ask whoever keeps that file to allow the server"

// merge follows the host's order: set aside what is not approved, merge by name, drop duplicates, apply the
// policy and then the toggles, and last say what became of those that were set aside.
func (r *resolver) merge(servers []*server, v view) {
	holders := make(map[string]*server, len(servers))
	var aside []*server
	var live endpoints
	for _, s := range servers {
		if s.fixed.state != "" {
			*s.decisionIn(v) = s.fixedDecision(v, holders)
			continue
		}
		result := r.consent(s, v)
		holder := holders[s.name]
		switch {
		case result.state != Active:
			aside = append(aside, s)
		case holder != nil:
			result = shadowedBy(holder, "")
		default:
			holders[s.name] = s
			result = r.winnerDecision(s, v, result, &live)
		}
		*s.decisionIn(v) = result
	}
	for _, s := range aside {
		result := s.decisionIn(v)
		switch holder := holders[s.name]; {
		case result.state == Rejected:
		case s.deniedIn(v):
			*result = s.denial()
		case holder != nil:
			*result = shadowedBy(holder, "it is not approved, and ")
		case v == asOurs && s.unconfigured():
			*result = notConfigured(s)
		default:
			holders[s.name] = s
		}
	}
}

// fixedDecision returns the decision that s came with. A piped record may come active, and then takes its name.
func (s *server) fixedDecision(v view, holders map[string]*server) decision {
	result := s.fixed
	if v == asHost && s.fixedForHost.state != "" {
		result = s.fixedForHost
	}
	if result.holdsName {
		if holder := holders[s.name]; holder != nil {
			return shadowedBy(holder, "")
		}
		holders[s.name] = s
	}
	return result
}

func (r *resolver) winnerDecision(s *server, v view, approved decision, live *endpoints) decision {
	result := approved
	toggle, disabled := r.disabled[s.name]
	switch twin := live.twinOf(s); {
	case twin != nil:
		result = decision{state: Duplicate, reason: "it has the same endpoint as " + twin.describe(), hint: fmt.Sprintf("use %q", twin.name)}
	case s.deniedIn(v):
		result = s.denial()
	case disabled:
		result = switchedOff(s, toggle)
	case s.unconfigured():
		result = notConfigured(s)
	default:
		live.add(s)
	}
	result.holdsName = true
	return result
}

// consent returns whether a server is Active, Pending or Rejected as far as approval goes.
func (r *resolver) consent(s *server, v view) decision {
	if !s.needsApproval && !s.named {
		return decision{state: Active, reason: s.presence()}
	}
	if setting := r.hostApprovals.Rejection(s.ownName()); setting != "" && (s.foreign == nil || s.named) && (v == asOurs || s.needsApproval) {
		return decision{state: Rejected, reason: "named by " + setting, hint: "remove the name from that list"}
	}
	if v == asOurs && (r.decisions.Rejected(s.decisionName(), s.origin.File) || s.named && r.decisions.Rejected(s.ownName(), s.origin.File)) {
		return decision{state: Rejected, reason: "rejected with 'mcpbus server reject'", hint: "to undo that, run in its project: " + s.approveCommand()}
	}
	if s.named {
		return decision{state: Active, reason: s.presence()}
	}
	if setting := r.hostApprovals.Approval(s.name); setting != "" && s.foreign == nil {
		return decision{state: Active, reason: "approved by " + setting}
	}
	pending := decision{state: Pending, reason: "awaiting approval"}
	switch setting := r.hostApprovals.Unheeded(s.name); {
	case v == asOurs && r.pinned(s):
		return decision{state: Active, reason: "approved with 'mcpbus server approve'"}
	case v == asOurs && r.decisions.Approved(s.decisionName(), s.position.File) != "":
		pending.reason += ": the entry has changed since it was approved"
	case setting != "" && s.foreign == nil:
		pending.reason += ": " + setting + " does not count until the folder is trusted"
	}
	return pending
}

// pinned reports whether the user has approved the very entry.
func (r *resolver) pinned(s *server) bool {
	digest := r.decisions.Approved(s.decisionName(), s.position.File)
	return digest != "" && digest == s.subject().Digest
}

// presence says why a server that needs no approval is there.
func (s *server) presence() string {
	switch {
	case s.plugin != "":
		return "provided by plugin " + s.plugin
	case s.named:
		return "named with --config"
	case s.scope == Dynamic, s.scope == ClaudeAI:
		return "given on the command line"
	}
	return "defined in the " + string(s.scope) + " scope"
}

func (s *server) deniedIn(v view) bool { return s.verdict.Denied && (v == asOurs || s.verdict.ByHost) }

func (s *server) denial() decision {
	return decision{state: Denied, reason: s.verdict.Reason, hint: askAdministrator}
}

func (s *server) unconfigured() bool {
	return s.expansion.Entry.Remote() && s.expansion.Entry.URL == ""
}

func notConfigured(s *server) decision {
	return decision{state: Invalid, reason: "not configured: its url is empty", hint: "fill in the url in " + s.position.String()}
}

func shadowedBy(holder *server, preface string) decision {
	return decision{state: Shadowed, reason: preface + "the name belongs to " + holder.describe()}
}

func switchedOff(s *server, toggle document.Node) decision {
	return decision{state: Disabled, reason: "named by " + settings.Cite("disabledMcpServers", toggle), hint: "run: mcpbus server enable " + phrase.ShellWord(s.name)}
}
