package doctor

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/conn"
	"mcpbus/internal/fault"
	"mcpbus/internal/rawjson"
	"mcpbus/internal/wire"
)

const (
	methodDiscover = "server/discover"
	codeWrongID    = "wrong_id"

	// wrongIDPatience is how long the handshake may go on after a reply to no request.
	wrongIDPatience = 2 * time.Second
	keptText        = 8 << 10 // of a server's text, which is masked before it is cut further
)

// transcript keeps what a session's events show. It is safe for concurrent use.
type transcript struct {
	mu       sync.Mutex
	heard    summary
	awaiting map[string]sentRequest // by id
	answered map[string]bool
	pages    map[string]int    // requests, by method
	slips    map[string]string // the first example of each kind, by code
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
	t := &transcript{awaiting: map[string]sentRequest{}, answered: map[string]bool{}, pages: map[string]int{}, slips: map[string]string{}}
	observe := options.Observe
	options.Observe = func(event conn.Event) {
		t.note(event)
		if observe != nil {
			observe(event)
		}
	}
	options.Warn = func(code, message string) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.slip(code, message)
		if code == slipUnmatched {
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
		heard.closed, heard.heldBack = false, false
	case conn.Closed:
		heard.closed = true
	case conn.Stderr:
		heard.stderrBytes += len(event.Text)
	case conn.Stray:
		if heard.strays++; heard.strays == 1 {
			heard.firstStray = kept(event.Text)
		}
	case conn.Sent:
		if m, _, err := wire.Parse(event.Text); err == nil && m.IsRequest() {
			t.awaiting[string(m.ID)] = sentRequest{m.Method, time.Now(), rawjson.Get(m.Params, "_meta", mcp.MetaKeyProtocolVersion) != nil}
			t.pages[m.Method]++
			heard.probed = heard.probed || m.Method == methodDiscover
		}
	case conn.Received:
		if heard.messages++; heard.closed {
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
	if m.IsReply() && !m.HasID() && t.heard.probed && len(t.pages) == 1 {
		// An older server may refuse the probe in any way.
		t.heard.probeAnswered, t.heard.probeError = true, m.Error.Clone()
		return
	}
	if rawjson.GetString(m.Text, "jsonrpc") != "2.0" {
		t.slip(slipEnvelope, kept(m.Text))
	}
	switch {
	case !m.IsReply():
		t.heard.echoes = t.heard.echoes || awaited && m.Method == request.method && m.Method != "ping"
		return
	case len(m.Result) > 0 && rawjson.Get(m.Text, "error") != nil, len(m.Error) > 0 && rawjson.Get(m.Text, "result") != nil:
		t.slip(slipBoth, kept(m.Text))
	case len(m.Error) > 0 && (rawjson.Get(m.Error, "code").Kind() != '0' || rawjson.Get(m.Error, "message").Kind() != '"'):
		t.slip(slipErrorShape, kept(m.Text))
	case !m.HasID():
		t.slip(slipNoID, kept(m.Text))
	case t.answered[id]:
		t.slip(slipTwice, kept(m.Text))
	}
	if !awaited {
		return
	}
	if len(m.Result) > 0 {
		t.noteResult(request, m.Result)
	}
	delete(t.awaiting, id)
	t.answered[id] = true
	if took := time.Since(request.at); request.method == methodDiscover {
		t.heard.probeAnswered, t.heard.probeError = true, m.Error.Clone()
	} else if request.method != "initialize" && took > t.heard.slowest {
		t.heard.slowest, t.heard.slowestMethod = took, request.method
	}
}

// noteResult looks at the members of a list, or of the answer to server/discover.
func (t *transcript) noteResult(request sentRequest, result rawjson.Value) {
	if !strings.HasSuffix(request.method, "/list") && request.method != methodDiscover {
		return
	}
	members := map[string]rawjson.Value{}
	for name, value := range rawjson.Members(result) {
		members[rawjson.String(name)] = value
	}
	for _, member := range []string{"nextCursor", conn.Tools.Member, conn.Resources.Member, conn.Templates.Member, conn.Prompts.Member} {
		if members[member].Kind() == 'n' {
			t.slip(slipNull, request.method+": "+member)
		}
	}
	// An older server may answer the probe with anything, and an extension has rules of its own.
	if !request.modern || request.method == methodDiscover && members["supportedVersions"] == nil || request.method == conn.Skills.Method {
		return
	}
	ttl, scope := members["ttlMs"], rawjson.String(members["cacheScope"])
	switch {
	case members["resultType"].Kind() != '"':
		t.slip(slipModernResult, request.method+": resultType")
	case ttl.Kind() != '0' || ttl[0] == '-':
		t.slip(slipModernResult, request.method+": ttlMs")
	case scope != "public" && scope != "private":
		t.slip(slipModernResult, request.method+": cacheScope")
	}
}

func kept(text []byte) string { return string(text[:min(len(text), keptText)]) }

func (t *transcript) slip(code, example string) {
	if _, known := t.slips[code]; !known {
		t.slips[code] = example
	}
}

func (t *transcript) summary() summary {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.heard
}

// example returns the first slip of a kind, or "".
func (t *transcript) example(code string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.slips[code]
}

func (t *transcript) requests(method string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.pages[method]
}

// examples returns the slips whose codes start with prefix, sorted.
func (t *transcript) examples(prefix string) []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var found []string
	for code, example := range t.slips {
		if strings.HasPrefix(code, prefix) {
			found = append(found, example)
		}
	}
	slices.Sort(found)
	return found
}
