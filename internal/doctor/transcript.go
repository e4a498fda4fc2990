package doctor

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/conn"
)

const (
	codeWrongID = "wrong_id"

	// wrongIDPatience is how long the handshake may go on after a reply to no request.
	wrongIDPatience = 2 * time.Second
	keptText        = 8 << 10 // of a server's text, which is masked before it is cut further
)

// transcript keeps what a session's events show. It is safe for concurrent use.
type transcript struct {
	mu         sync.Mutex
	heard      summary
	awaiting   map[string]sentRequest // by id
	answered   map[string]bool
	pages      map[string]int    // requests, by method
	violations map[string]string // the first example of each kind, by code
}

type sentRequest struct {
	method string
	at     time.Time
	modern bool
}

// summary is the transcript so far.
type summary struct {
	starts    int
	startedAt time.Time
	startTime time.Duration // from the last start to the first message
	answered  bool          // the last child has sent a message

	messages, strays, stderrBytes int
	firstStray                    string

	echoes   bool // it sent one of our requests back
	closed   bool // the last child's stdin
	heldBack bool // a message came only after that

	probed, probeAnswered bool
	probeError            rawjson.Value

	slowest       time.Duration // of the requests after the handshake
	slowestMethod string
}

// listenTo has a session of those options keep a transcript. It gives up on a handshake that is answered under a wrong id.
func listenTo(options *conn.Options, giveUp context.CancelCauseFunc) *transcript {
	t := &transcript{awaiting: map[string]sentRequest{}, answered: map[string]bool{}, pages: map[string]int{}, violations: map[string]string{}}
	observe := options.Observe
	options.Observe = func(event conn.Event) {
		t.note(event)
		if observe != nil {
			observe(event)
		}
	}
	options.Warn = func(warning *fault.Error) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.noteViolation(warning.Code, warning.Brief())
		if warning.Code == violationUnmatched {
			time.AfterFunc(wrongIDPatience, func() {
				giveUp(fault.New(fault.Unreachable, codeWrongID, "no reply had the id of the request").WithHint(fixIDs))
			})
		}
	}
	return t
}

func (t *transcript) note(event conn.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	heard := &t.heard
	switch event.Kind {
	case conn.Started:
		heard.starts, heard.startedAt, heard.answered = heard.starts+1, time.Now(), false
		heard.stderrBytes = 0
		heard.closed, heard.heldBack = false, false
	case conn.Closed:
		heard.closed = true
	case conn.Stderr:
		heard.stderrBytes += len(event.Text)
	case conn.Stray:
		heard.strays++
		if heard.strays == 1 {
			heard.firstStray = kept(event.Text)
		}
	case conn.Sent:
		if m, _, err := wire.Parse(event.Text); err == nil && m.IsRequest() {
			t.awaiting[string(m.ID)] = sentRequest{m.Method, time.Now(), rawjson.Get(m.Params, "_meta", mcp.MetaKeyProtocolVersion) != nil}
			t.pages[m.Method]++
			heard.probed = heard.probed || m.Method == wire.MethodDiscover
		}
	case conn.Received:
		heard.messages++
		if heard.closed {
			heard.heldBack = true
		} else if !heard.answered {
			heard.answered, heard.startTime = true, time.Since(heard.startedAt)
		}
		if m, _, err := wire.Parse(event.Text); err == nil {
			t.noteMessage(m)
		}
	default:
	}
}

func (t *transcript) noteMessage(m wire.Message) {
	id := strings.Trim(string(m.ID), `"`)
	request, awaited := t.awaiting[id]
	if m.IsReply() && !m.HasID() && t.heard.probed && (len(t.pages) == 1 || t.heard.starts == 0 && !t.heard.probeAnswered) {
		// An older server may refuse the probe in any way. Over HTTP, a slow refusal can come after later replies.
		t.heard.probeAnswered, t.heard.probeError = true, m.Error.Clone()
		return
	}
	if rawjson.GetString(m.Text, "jsonrpc") != "2.0" {
		t.noteViolation(violationEnvelope, kept(m.Text))
	}
	switch {
	case !m.IsReply():
		t.heard.echoes = t.heard.echoes || awaited && m.Method == request.method && m.Method != "ping"
		return
	case len(m.Result) > 0 && rawjson.Get(m.Text, "error") != nil, len(m.Error) > 0 && rawjson.Get(m.Text, "result") != nil:
		t.noteViolation(violationBoth, kept(m.Text))
	case len(m.Error) > 0 && (rawjson.Get(m.Error, "code").Kind() != '0' || rawjson.Get(m.Error, "message").Kind() != '"'):
		t.noteViolation(violationErrorShape, kept(m.Text))
	case !m.HasID():
		t.noteViolation(violationNoID, kept(m.Text))
	case t.answered[id]:
		t.noteViolation(violationTwice, kept(m.Text))
	}
	if !awaited {
		return
	}
	if len(m.Result) > 0 {
		t.noteResult(request, m.Result)
	}
	delete(t.awaiting, id)
	t.answered[id] = true
	if took := time.Since(request.at); request.method == wire.MethodDiscover {
		t.heard.probeAnswered, t.heard.probeError = true, m.Error.Clone()
	} else if request.method != wire.MethodInitialize && took > t.heard.slowest {
		t.heard.slowest, t.heard.slowestMethod = took, request.method
	}
}

// noteResult looks at the members of a list, or of the answer to server/discover.
func (t *transcript) noteResult(request sentRequest, result rawjson.Value) {
	if !strings.HasSuffix(request.method, "/list") && request.method != wire.MethodDiscover {
		return
	}
	members := map[string]rawjson.Value{}
	for name, value := range rawjson.Members(result) {
		members[rawjson.String(name)] = value
	}
	for _, member := range []string{"nextCursor", conn.Tools.Member, conn.Resources.Member, conn.Templates.Member, conn.Prompts.Member} {
		if members[member].Kind() == 'n' {
			t.noteViolation(violationNull, request.method+": "+member)
		}
	}
	// An older server may answer the probe with anything, and an extension has rules of its own.
	if !request.modern || request.method == wire.MethodDiscover && members["supportedVersions"] == nil || request.method == conn.Skills.Method {
		return
	}
	ttl, scope := members["ttlMs"], rawjson.String(members["cacheScope"])
	switch {
	case members["resultType"].Kind() != '"':
		t.noteViolation(violationModernResult, request.method+": resultType")
	case ttl.Kind() != '0' || ttl[0] == '-':
		t.noteViolation(violationModernResult, request.method+": ttlMs")
	case scope != "public" && scope != "private":
		t.noteViolation(violationModernResult, request.method+": cacheScope")
	}
}

func kept(text []byte) string { return string(text[:min(len(text), keptText)]) }

func (t *transcript) noteViolation(code, example string) {
	if _, known := t.violations[code]; !known {
		t.violations[code] = example
	}
}

func (t *transcript) summary() summary {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.heard
}

// example returns the first violation with a code, or "".
func (t *transcript) example(code string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.violations[code]
}

func (t *transcript) requests(method string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.pages[method]
}

// examples returns the violations whose codes start with prefix, sorted.
func (t *transcript) examples(prefix string) []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var found []string
	for code, example := range t.violations {
		if strings.HasPrefix(code, prefix) {
			found = append(found, example)
		}
	}
	slices.Sort(found)
	return found
}
