package watch

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
	"mcpbus/internal/resolve/entry"
)

// The values of Status.Status.
const (
	Connected = "connected"
	Failed    = "failed"
	NeedsAuth = "needs-auth"
	Pending   = "pending"  // awaiting approval, or reconnecting
	Disabled  = "disabled" // also rejected and denied
)

// Status is a status record.
type Status struct {
	Name            string        `json:"name"`
	Scope           string        `json:"scope"`
	Transport       string        `json:"transport"`
	Status          string        `json:"status"`
	Reason          string        `json:"reason,omitempty"`
	ProtocolVersion string        `json:"protocolVersion,omitempty"`
	ServerInfo      rawjson.Value `json:"serverInfo,omitzero"`
	Capabilities    rawjson.Value `json:"capabilities,omitzero"`
	Instructions    rawjson.Value `json:"instructions,omitzero"`
	LatencyMs       float64       `json:"latencyMs,omitzero"`
	KeptAlive       bool          `json:"keptAlive"`
	Error           *fault.Error  `json:"error,omitzero"`
}

// StatusAtGate returns a server's record as far as the gate decides it. Status is empty if it may be dialled.
func StatusAtGate(server resolve.Record, refusal error) Status {
	r := Status{Name: server.Name, Scope: string(server.Scope), Transport: server.Config.Type}
	switch server.State {
	case resolve.Pending:
		r.Status, r.Reason = Pending, server.Reason
	case resolve.Rejected, resolve.Disabled, resolve.Denied, resolve.Duplicate, resolve.Shadowed:
		r.Status, r.Reason = Disabled, server.Reason
	default:
		if refusal != nil {
			r.Fail(refusal)
		}
	}
	return r
}

// Fail gives the record the status and reason of err.
func (r *Status) Fail(err error) {
	r.Status, r.Error = Failed, fault.From(err)
	r.Reason = r.Error.Reason()
	if r.Error.Kind == fault.NeedsLogin {
		r.Status = NeedsAuth
	}
}

// Probe completes the record with the session that dial gives, which it then closes in the background.
// With ping, a kept-alive server must also answer, since its handshake may be long past.
func (r *Status) Probe(ctx context.Context, ping bool, dial func() (*conn.Session, error)) {
	began := time.Now()
	var info conn.Info
	session, err := dial()
	if err == nil {
		info, err = session.Info(ctx)
		if ping && info.Attached {
			err = session.Ping(ctx)
		}
		go session.Close()
	}
	r.KeptAlive = info.Attached
	if err != nil {
		r.Fail(err)
		return
	}
	r.Status, r.Transport, r.ProtocolVersion = Connected, info.Transport, info.ProtocolVersion
	masked := func(value rawjson.Value) rawjson.Value {
		return rawjson.MapScalars(value, func(s rawjson.Scalar) string { return session.Target().Redactor().HideKnown(s.Text) })
	}
	r.ServerInfo, r.Capabilities, r.Instructions = masked(info.ServerInfo), masked(info.Capabilities), masked(info.Instructions)
	r.LatencyMs = math.Ceil(time.Since(began).Seconds()*1e4) / 10
}

// Verdict fails unless every server that wasn't switched off is connected, and there is one.
func Verdict(records []Status, approvalHint string) error {
	var down []string
	hint := ""
	for _, r := range records {
		if r.Status == Pending {
			hint = approvalHint
		}
		if r.Status != Connected && r.Status != Disabled {
			down = append(down, r.Name+" ("+r.Status+")")
		}
	}
	switch {
	case len(down) > 0:
		return fault.New(fault.Negative, "servers_down", "not connected: %s", strings.Join(down, ", ")).WithHint("%s", hint)
	case !slices.ContainsFunc(records, func(r Status) bool { return r.Status == Connected }):
		return NoServers()
	}
	return nil
}

// NoServers is the failure of a command that had no server to ask.
func NoServers() error {
	return fault.New(fault.Negative, "no_servers", "there is no active server to ask").
		WithHint("'mcpbus config resolve' shows those that are configured here, and 'mcpbus config add' adds one")
}

// SkippedFile is the failure of a command that is to cover every server, if a file of servers was skipped, or an
// entry for which another of its name stands in.
func SkippedFile(resolution *resolve.Resolution) error {
	skipped, found := entry.FirstFatal(resolution.Problems)
	if !found {
		return skippedEntry(resolution.Records)
	}
	return fault.New(fault.BadFile, "invalid_file", "%s was skipped, so it is not known which servers there are", skipped.Position.File).
		WithHint("%s, or name the servers", cmp.Or(skipped.Fix, "mend it"))
}

// skippedEntry takes records in their order, in which a name's winner comes first.
func skippedEntry(records []resolve.Record) error {
	for i, record := range records {
		if i > 0 && record.State == resolve.Invalid && records[i-1].Name == record.Name {
			return fault.New(fault.Negative, "invalid_entry", "an entry of %q is invalid, so another of that name was asked: %s", record.Name, record.Reason).
				WithHint("mend the entry in %s, or name the servers", record.Source)
		}
	}
	return nil
}
