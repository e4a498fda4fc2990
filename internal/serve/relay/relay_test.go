package relay

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/conn"
	"mcpbus/internal/serve/relay/relaytest"
)

var id = relaytest.ID

// shared is one server behind an Upstream, as a kept-alive one is.
type shared struct {
	*relaytest.Server
	t        *testing.T
	upstream *Upstream
}

func withShared(t *testing.T, test func(t *testing.T, s *shared)) {
	synctest.Test(t, func(t *testing.T) {
		s := &shared{Server: relaytest.NewServer(t), t: t}
		s.upstream = NewUpstream(relaytest.Target(t, "s", 1), s.Options(), Setup{Changed: func(wire.Message) {}})
		t.Cleanup(func() {
			s.upstream.Session.Close()
			time.Sleep(time.Minute) // for whatever lingers
		})
		test(t, s)
	})
}

// deafClient returns a client that doesn't read yet.
func (s *shared) deafClient() *relaytest.End {
	client, pipe := relaytest.NewEnd(s.t)
	peer := NewPeer(pipe)
	go func() {
		ctx, end := context.WithCancel(s.t.Context())
		defer s.upstream.Join(peer)()
		_ = peer.Serve(ctx, wire.NewLineReader(pipe, wire.DefaultMaxMessageBytes), Handler{
			Call: s.upstream.Forward, Notification: func(context.Context, wire.Message) {},
			Failure: func(id rawjson.Value, err error) []byte { return wire.Failure(id, conn.ErrorObject(err)) },
		})
		end()
		peer.Finish()
	}()
	return client
}

func (s *shared) client() *relaytest.End { return s.deafClient().Listen(nil) }

// call has a client call a tool, and returns the request as the server got it.
func (s *shared) call(client *relaytest.End, id int, params string) rawjson.Value {
	s.t.Helper()
	client.Request(id, "tools/call", params)
	return s.End().Take("tools/call")
}

func TestClientsWithOneIDGetTheirOwnReplies(t *testing.T) {
	withShared(t, func(_ *testing.T, s *shared) {
		a, b := s.client(), s.client()
		ofA, ofB := s.call(a, 1, `{}`), s.call(b, 1, `{}`)
		s.End().Reply(ofB, `{"for":"b"}`)
		s.End().Reply(ofA, `{"for":"a"}`)
		a.Take(id(1), `"for":"a"`)
		b.Take(id(1), `"for":"b"`)
	})
}

func TestReplyAfterCancellationIsDropped(t *testing.T) {
	withShared(t, func(_ *testing.T, s *shared) {
		client := s.client()
		request := s.call(client, 7, `{}`)
		client.Cancel(7)
		s.End().Take("notifications/cancelled", `"requestId":`+string(rawjson.Get(request, "id")))
		again := s.call(client, 7, `{}`)
		s.End().Reply(request, `{"late":true}`)
		client.None()
		s.End().Reply(again, `{"late":false}`)
		client.Take(id(7), `"late":false`)
	})
}

func TestCancellationAfterReplyIsDropped(t *testing.T) {
	withShared(t, func(_ *testing.T, s *shared) {
		client := s.client()
		request := s.call(client, 7, `{}`)
		s.End().Reply(request, `{}`)
		client.Take(id(7))
		client.Cancel(7)
		s.End().None()
	})
}

func TestCancellationThatCrossesReplyGivesAtMostTheResult(t *testing.T) {
	withShared(t, func(t *testing.T, s *shared) {
		client := s.client()
		for i := range 200 {
			request, server := s.call(client, i, `{}`), s.End()
			go client.Cancel(i)
			go server.Reply(request, `{"done":true}`)
			if replies := client.TakeAll(id(i), "done"); len(replies) > 1 {
				t.Fatalf("replies: %s", replies)
			}
			client.None()
		}
	})
}

func TestQuestionGoesToTheOnlyCaller(t *testing.T) {
	withShared(t, func(_ *testing.T, s *shared) {
		caller, idle := s.client(), s.client()
		s.call(caller, 1, `{}`)
		s.End().Request(90, "elicitation/create", `{"message":"sure?"}`)
		caller.Reply(caller.Take("sure?"), `{"action":"accept"}`)
		s.End().Take(id(90), "accept")
		idle.None()
	})
}

func TestQuestionAmongTwoCallersIsRefused(t *testing.T) {
	withShared(t, func(_ *testing.T, s *shared) {
		a, b := s.client(), s.client()
		s.call(a, 1, `{}`)
		s.call(b, 1, `{}`)
		s.End().Request(90, "elicitation/create", `{}`)
		s.End().Take(id(90), "2 callers")
		a.None()
		b.None()
	})
}

func TestQuestionIsInDoubtUntilACancelledCallIsAnswered(t *testing.T) {
	withShared(t, func(_ *testing.T, s *shared) {
		a, b := s.client(), s.client()
		abandoned := s.call(a, 1, `{}`)
		a.Cancel(1)
		s.End().Take("notifications/cancelled")
		s.call(b, 1, `{}`)
		s.End().Request(90, "elicitation/create", `{}`)
		s.End().Take(id(90), "cancelled one")
		b.None()
		s.End().Reply(abandoned, `{}`)
		s.End().Request(91, "elicitation/create", `{}`)
		b.Take("elicitation/create")
	})
}

func TestCallCancelledAtAQuestionLingersForItsReply(t *testing.T) {
	withShared(t, func(_ *testing.T, s *shared) {
		a, b := s.client(), s.client()
		request := s.call(a, 1, `{}`)
		s.End().Request(90, "elicitation/create", `{}`)
		a.Take("elicitation/create")
		a.Cancel(1)
		s.End().Take(id(90), "error")
		s.call(b, 1, `{}`)
		s.End().Request(91, "elicitation/create", `{}`)
		b.None() // until it is known that the first call has ended
		s.End().Reply(request, `{}`)
		b.Take("elicitation/create")
		time.Sleep(2 * lingerTime)
		s.End().None("notifications/cancelled")
		a.None("result")
	})
}

const elicits = `{"elicitation":{}}`

// park has a modern client sent away with a question. It returns the server's request, and the params to come back with.
func (s *shared) park(client *relaytest.End) (request rawjson.Value, retry string) {
	request = s.call(client, 1, relaytest.Modern(`{}`, elicits))
	s.End().Request(90, "elicitation/create", `{}`)
	state := rawjson.Get(client.Take(id(1), "input_required"), "result", "requestState")
	return request, relaytest.Modern(fmt.Sprintf(`{"requestState":%s,"inputResponses":{"question":{"action":"accept"}}}`, state), elicits)
}

func TestParkedCallResumesOnce(t *testing.T) {
	withShared(t, func(_ *testing.T, s *shared) {
		client := s.client()
		request, retry := s.park(client)
		client.Request(2, "tools/call", retry)
		s.End().Take(id(90), "accept")
		client.Request(3, "tools/call", retry)
		client.Take(id(3), "no longer open")
		s.End().Reply(request, `{}`)
		client.Take(id(2), `"resultType":"complete"`)
		s.End().None()
	})
}

func TestResultWaitsForAParkedClient(t *testing.T) {
	withShared(t, func(_ *testing.T, s *shared) {
		client := s.client()
		request, retry := s.park(client)
		s.End().Reply(request, `{"early":true}`)
		client.None()
		client.Request(2, "tools/call", retry)
		client.Take(id(2), "early")
		s.End().None("tools/call")
	})
}

func TestParkedCallIsCancelledIfNobodyReturns(t *testing.T) {
	withShared(t, func(_ *testing.T, s *shared) {
		client := s.client()
		_, retry := s.park(client)
		time.Sleep(longestPark + time.Second)
		s.End().Take("notifications/cancelled")
		client.Request(2, "tools/call", retry)
		client.Take(id(2), "no longer open")
		s.End().None("tools/call")
	})
}

func TestCallOnALostConnectionIsNeverSentAgain(t *testing.T) {
	withShared(t, func(_ *testing.T, s *shared) {
		client := s.client()
		s.call(client, 1, `{"name":"first"}`)
		s.End().Close()
		client.Take(id(1), `"outcome":"unknown"`)
		client.Request(2, "tools/call", `{"name":"second"}`)
		s.End().Take("second")
		s.End().None()
	})
}

func TestClientThatStopsReadingWaitsAlone(t *testing.T) {
	const calls = 200
	large := `{"text":"` + strings.Repeat("x", 256<<10) + `"}`
	for _, startTime := range []time.Duration{0, 5 * time.Second} {
		withShared(t, func(t *testing.T, s *shared) {
			s.Slow(startTime, 0)
			deaf, other := s.deafClient(), s.client()
			for i := range calls {
				deaf.Request(i, "tools/call", `{}`)
			}
			time.Sleep(startTime)
			answered := 0
			for range 50 {
				for _, request := range s.End().TakeAll("tools/call") {
					s.End().Reply(request, large)
					answered++
				}
				time.Sleep(slowCall)
			}
			if answered < narrowWindow || answered > 2*narrowWindow {
				t.Errorf("%d calls ran for a client that reads nothing", answered)
			}
			request := s.call(other, 1, `{}`)
			s.End().Reply(request, `{}`)
			other.Take(id(1))

			s.Answer("tools/call", `{}`)
			if replies := deaf.Listen(nil).TakeAll(`"result"`); len(replies) != calls {
				t.Errorf("%d replies once it reads, want %d", len(replies), calls)
			}
		})
	}
}

func TestCallThatWaitsItsTurnNeverReachesAnotherConnection(t *testing.T) {
	withShared(t, func(t *testing.T, s *shared) {
		s.Slow(slowCall+slowCall/2, 0) // in which time more are read than may be sent at once
		client := s.client()
		for i := range narrowWindow + 1 {
			client.Request(i, "tools/call", `{}`)
		}
		time.Sleep(2 * slowCall)
		s.End().Close()
		client.Take(`"outcome":"not_sent"`)
		if s.Dials() != 1 {
			t.Error("the server was started again")
		}
	})
}

func TestSlowCallsAllRunAtOnce(t *testing.T) {
	withShared(t, func(t *testing.T, s *shared) {
		const calls = 10 * narrowWindow
		client := s.client()
		for i := range calls {
			client.Request(i, "tools/call", `{}`)
		}
		client.Cancel(0)
		time.Sleep(11 * slowCall)
		if sent := s.End().TakeAll("tools/call"); len(sent) != calls {
			t.Errorf("%d calls are in flight, want %d", len(sent), calls)
		}
		s.End().Take("notifications/cancelled")
	})
}

func TestSmallRepliesWidenTheWindow(t *testing.T) {
	withShared(t, func(t *testing.T, s *shared) {
		client := s.client()
		for i := range 3 * wideWindow {
			client.Request(i, "tools/call", `{}`)
		}
		inFlight := s.End().TakeAll("tools/call")
		for range wideWindow {
			s.End().Reply(inFlight[0], `{}`)
			inFlight = append(inFlight[1:], s.End().TakeAll("tools/call")...)
		}
		if len(inFlight) != wideWindow {
			t.Errorf("%d calls are in flight, want %d", len(inFlight), wideWindow)
		}
	})
}

func TestCompleteAddsWhatAModernResultNeeds(t *testing.T) {
	const uncached = `"ttlMs":0,"cacheScope":"private"}`
	for _, c := range []struct{ method, result, want string }{
		{"skills/get", `{}`, `{"resultType":"complete",` + uncached},
		{"skills/get", `{"resultType":"complete"}`, `{"resultType":"complete",` + uncached},
		{"skills/list", `{"resultType":"complete","ttlMs":5,"cacheScope":"public"}`, `{"resultType":"complete","ttlMs":5,"cacheScope":"public"}`},
		{"resources/read", `{"resultType":"input_required"}`, `{"resultType":"input_required"}`},
		{"prompts/get", `{}`, `{"resultType":"complete"}`},
	} {
		if got := (&Call{Modern: true, Method: c.method}).Complete(rawjson.Value(c.result)); string(got) != c.want {
			t.Errorf("%s %s: got %s, want %s", c.method, c.result, got, c.want)
		}
	}
}
