package resolve

import (
	"fmt"
	"strings"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/hosts"
	"mcpbus/internal/resolve/policy"
	"mcpbus/internal/resolve/settings"
)

// server is one definition of a server, with its source and its state.
type server struct {
	name     string
	scope    Scope
	position document.Position
	origin   Origin
	plugin   string

	written   entry.Entry
	node      document.Node // where it is written, if it is in Claude Code's form
	expansion entry.Expansion
	secrets   []string     // beyond those that the entry shows
	dir       string       // empty for the working folder
	injected  settings.Env // given to the child, under the entry's own env
	warnings  []string
	problems  []entry.Problem // the warnings that have a rule and a place

	prepare func() error  // makes what the server needs, just before it is admitted
	foreign *hosts.Server // its definition in another host's file

	unqualified string     // its own name, if name is HOST:NAME
	claimedHost hosts.Host // of a piped record

	carriedMasks []string // of a piped record whose masks were not lifted
	unnamed      bool     // a URL or command, whose name is only a label

	rank          int // its place in the order of precedence
	needsApproval bool
	named         bool     // in a file that the user named, which approves it but undoes no rejection
	fixed         decision // if set, the server takes no part in the merge
	fixedForHost  decision // where that differs
	verdict       policy.Verdict
	endpoint      signature // once it is needed
	helperAllowed bool
	ours, host    decision
}

// decision is a state and the reason for it.
type decision struct {
	state     State
	reason    string
	hint      string
	code      string // of the refusal, if the state's own is too vague
	holdsName bool   // it won the merge, even if it was then blocked
}

// newServer returns the server that is written as a member of an object of servers.
func newServer(scope Scope, member document.Member, written entry.Entry, problems []entry.Problem) *server {
	s := &server{name: member.Name(), scope: scope, position: member.Key.Position(), written: written}
	s.origin = Origin{File: s.position.File, Key: s.name}
	s.expansion.Entry = written
	s.note(problems)
	return s
}

// note makes s invalid for the first fatal problem, and warns of the others.
func (s *server) note(problems []entry.Problem) {
	for _, problem := range problems {
		if problem.Fatal && s.fixed.state == "" {
			s.fixed = decision{state: Invalid, reason: problem.String()}
		} else {
			s.warnings, s.problems = append(s.warnings, problem.String()), append(s.problems, problem)
		}
	}
}

// expand fills in the variables of e, which is written at node.
func (g *Gate) expand(s *server, e entry.Entry, node document.Node) {
	s.node, s.expansion = node, e.Expand(g.env.Lookup)
	problems := s.expansion.Problems(node)
	for i := range problems {
		if file := g.projectVariables[s.expansion.Unset[i].Variable]; file != "" {
			problems[i].Fix = fmt.Sprintf("the env of %s plays no part here, so set it in your shell or user settings", file)
		}
	}
	s.note(problems)
}

func (s *server) subject() approvalSubject {
	if s.foreign != nil {
		return newApprovalSubject(s.decisionName(), s.position.File, s.foreign.Source())
	}
	return newApprovalSubject(s.decisionName(), s.position.File, s.written)
}

// describe names s by its source, in another server's reason.
func (s *server) describe() string {
	if s.plugin != "" {
		return fmt.Sprintf("%q of plugin %s", s.name, s.plugin)
	}
	return fmt.Sprintf("the %s server %q in %s", s.scope, s.name, s.position.File)
}

// refusal returns why a server that is not active is not admitted.
func (s *server) refusal(reason string) *fault.Error {
	kind, state := fault.Blocked, string(s.ours.state)
	switch s.ours.state {
	case Invalid:
		kind = fault.BadFile
	case Duplicate:
		state = "a duplicate"
	default:
	}
	failure := fault.New(kind, "server_"+string(s.ours.state), "is %s: %s", state, reason).About(s.name)
	failure.Hints = []string{s.ours.hint}
	if s.ours.code != "" {
		failure.Code = s.ours.code
	}
	switch {
	case failure.Hint() != "":
	case s.ours.state == Pending && s.plugin != "":
		failure.Hints = []string{"review it, then run: " + s.approveCommand()}
	case s.ours.state == Pending:
		failure.Hints = []string{fmt.Sprintf("review it, then run: %s (or, as in CI, pass --config %s)", s.approveCommand(), phrase.ShellWord(s.position.File))}
	default:
		failure.Hints = []string{"'mcpbus config resolve -o text' shows each server's source and state"}
	}
	return failure
}

func helperWithheld(s *server) string {
	return "headersHelper is not run, since the folder is not trusted; to let it run: " + s.approveCommand()
}

func (s *server) approveCommand() string {
	name := s.decisionName()
	if strings.HasPrefix(name, "-") {
		return "mcpbus server approve -- " + phrase.ShellWord(name)
	}
	return "mcpbus server approve " + phrase.ShellWord(name)
}
