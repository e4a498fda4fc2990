package trace

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
)

// Step is one entry of a timeline: a request with its reply, or anything else that happened.
type Step struct {
	Time      time.Time `json:"time"`
	AtMs      float64   `json:"atMs"` // since the trace's first line
	Server    string    `json:"server"`
	Direction string    `json:"direction"`
	Kind      string    `json:"kind"` // request, notification, reply (to nothing), or the kind of its line

	ID         rawjson.Value `json:"id,omitzero"`
	Subject    string        `json:"subject,omitempty"`
	Outcome    string        `json:"outcome,omitempty"` // ok, isError, error, cancelled or unanswered
	DurationMs *float64      `json:"durationMs,omitzero"`
	ReplyBytes int           `json:"replyBytes,omitzero"`
	RPC        rawjson.Value `json:"rpc,omitzero"`
	Text       string        `json:"text,omitempty"`
	Method     string        `json:"method,omitempty"`
	*Detail                  // of a line that is no message

	order int
}

// maxOpen bounds the requests that wait for a reply. Past it, the oldest half are given up as unanswered.
const maxOpen = 20_000

type openKey struct {
	stream
	direction, id string
}

type timeline struct {
	began time.Time
	count int
	open  map[openKey]*Step
	ready []*Step
}

// Timeline yields the steps of a trace as they finish, in memory that doesn't grow with its length.
func Timeline(source Source) iter.Seq2[*Step, error] {
	return func(yield func(*Step, error) bool) {
		t := &timeline{open: map[openKey]*Step{}}
		drain := func() bool {
			for _, step := range t.ready {
				if !yield(step, nil) {
					return false
				}
			}
			t.ready = t.ready[:0]
			return true
		}
		for line, err := range source.lines() {
			if err != nil {
				yield(nil, err)
				return
			}
			t.add(line)
			if !drain() {
				return
			}
		}
		t.giveUp(func(openKey, *Step) bool { return true })
		drain()
	}
}

func milliseconds(d time.Duration) float64 { return math.Round(d.Seconds()*1e6) / 1e3 }

func (t *timeline) add(line *Line) {
	t.count++
	if t.count == 1 {
		t.began = line.Time
	}
	step := &Step{
		Time: line.Time, AtMs: milliseconds(line.Time.Sub(t.began)), Server: line.Server,
		Direction: line.Direction, Kind: line.Kind, order: t.count,
	}
	if line.Kind != KindMessage {
		step.Text, step.Method, step.Detail = line.Text, line.Method, new(line.Detail)
	}
	switch line.Kind {
	case KindMessage:
		t.addMessage(line, step)
	case KindHTTP:
		// Only a response is shown; its request's headers stay in the trace.
		if line.Direction == In {
			t.ready = append(t.ready, step)
		}
	case KindFailure:
		if failure := fault.Decode(line.Failure); failure != nil {
			step.ID, step.Text = line.Request, failure.Message
			t.ready = append(t.ready, step)
		}
	case KindExit, KindStart:
		t.giveUp(func(key openKey, _ *Step) bool { return key.stream == line.stream() })
		fallthrough
	default:
		step.Text = strings.TrimRight(step.Text, "\r\n")
		t.ready = append(t.ready, step)
	}
}

func (t *timeline) addMessage(line *Line, step *Step) {
	m := line.parsed
	step.Method, step.ID = m.Method, m.ID.Clone()
	key := openKey{line.stream(), line.Direction, idKey(m.ID)}
	switch {
	case m.IsRequest():
		if earlier, reused := t.open[key]; reused {
			earlier.Outcome = "unanswered"
			t.ready = append(t.ready, earlier)
		} else if len(t.open) == maxOpen {
			orders := make([]int, 0, maxOpen)
			for _, open := range t.open {
				orders = append(orders, open.order)
			}
			slices.Sort(orders)
			t.giveUp(func(_ openKey, open *Step) bool { return open.order < orders[maxOpen/2] })
		}
		step.Kind, step.Subject = "request", subject(m)
		t.open[key] = step
	case m.IsReply():
		key.direction = In
		if line.Direction == In {
			key.direction = Out
		}
		step.Kind, step.RPC = "reply", m.Error
		if t.open[key] != nil {
			step = t.close(key, line.Time, outcomeOf(m))
			step.ReplyBytes, step.RPC = len(m.Text), m.Error
		}
		t.ready = append(t.ready, step)
	default:
		key.id = idKey(rawjson.Get(m.Params, "requestId"))
		if m.Method == wire.MethodCancelled && t.open[key] != nil {
			t.ready = append(t.ready, t.close(key, line.Time, "cancelled"))
		}
		data := rawjson.Get(m.Params, "data")
		step.Kind, step.Subject = "notification", subject(m)
		step.Text = cmp.Or(rawjson.GetString(m.Params, "message"), rawjson.String(data), string(data))
		t.ready = append(t.ready, step)
	}
}

func outcomeOf(reply wire.Message) string {
	switch {
	case len(reply.Error) > 0:
		return "error"
	case rawjson.MeansTrue(rawjson.Get(reply.Result, "isError")):
		return "isError"
	}
	return "ok"
}

func (t *timeline) close(key openKey, at time.Time, outcome string) *Step {
	step := t.open[key]
	delete(t.open, key)
	step.Outcome, step.DurationMs = outcome, new(milliseconds(at.Sub(step.Time)))
	return step
}

// giveUp reports the chosen open requests as unanswered, in the order in which they were sent.
func (t *timeline) giveUp(chosen func(openKey, *Step) bool) {
	first := len(t.ready)
	maps.DeleteFunc(t.open, func(key openKey, step *Step) bool {
		if !chosen(key, step) {
			return false
		}
		step.Outcome = "unanswered"
		t.ready = append(t.ready, step)
		return true
	})
	slices.SortFunc(t.ready[first:], func(a, b *Step) int { return a.order - b.order })
}

// String returns the step as one line for people.
func (s *Step) String() string {
	var what string
	switch s.Kind {
	case "request":
		what = strings.TrimSpace(s.Method+" "+s.Subject) + " #" + string(s.ID) + ": " + strings.Replace(s.Outcome, "unanswered", "NEVER ANSWERED", 1)
		if s.DurationMs != nil {
			what += " in " + tenths(*s.DurationMs) + " ms"
		}
		if len(s.RPC) > 0 {
			what += fmt.Sprintf(", %s %q", rawjson.Get(s.RPC, "code"), rawjson.GetString(s.RPC, "message"))
		} else if s.ReplyBytes > 0 {
			what += ", " + strconv.Itoa(s.ReplyBytes) + " bytes"
		}
	case "notification":
		what = phrase.OneLine(s.Method + " " + s.Subject + " " + s.Text)
	case "reply":
		what = "a reply to no request, #" + string(s.ID) + " " + string(s.RPC)
	case KindHTTP:
		what = fmt.Sprintf("%s %s: %s", s.Method, s.URL, cmp.Or(s.Error, fmt.Sprint("HTTP ", s.Status, " ", s.Headers["Content-Type"])))
	case KindStart:
		what = "start " + strings.Join(s.Command, " ") + " in " + s.Dir
	case KindClose:
		what = "close stdin"
	case KindExit:
		what = fmt.Sprint("exit ", *cmp.Or(s.ExitStatus, new(int)))
	default:
		what = s.Kind + ": " + s.Text
	}
	arrow := "<-"
	if s.Direction == Out {
		arrow = "->"
	}
	return strings.ReplaceAll(fmt.Sprintf("%10s ms  %s %s %s", tenths(s.AtMs), s.Server, arrow, strings.TrimSpace(what)), "\n", `\n`)
}

func tenths(ms float64) string { return strconv.FormatFloat(ms, 'f', 1, 64) }
