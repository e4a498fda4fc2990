package keepalive

import (
	"context"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"mcpbus/internal/base/daemon"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
	"mcpbus/internal/serve/relay/relaytest"
)

// kept is a keeper with its server, on in-memory pipes. The bubble fails a test that leaves a goroutine behind.
type kept struct {
	*relaytest.Server
	t       *testing.T
	target  *resolve.Target
	service daemon.Service
	life    context.Context
	stop    context.CancelFunc
}

func withKeeper(t *testing.T, identity Identity, test func(t *testing.T, k *kept)) {
	synctest.Test(t, func(t *testing.T) {
		k := &kept{Server: relaytest.NewServer(t), t: t, target: relaytest.Target(t, "s", 1)}
		k.life, k.stop = context.WithCancel(t.Context())
		k.service = Open(Config{Target: k.target, Options: k.Options(), Identity: identity, Login: func() string { return "" }, Log: io.Discard})
		t.Cleanup(func() {
			k.service.Close()
			time.Sleep(time.Minute) // for whatever lingers
		})
		test(t, k)
	})
}

// command returns a session that attaches to the keeper, and the codes of the warnings that it gets.
func (k *kept) command(identity Identity) (*conn.Session, <-chan string) {
	warnings := make(chan string, 8)
	session := conn.New(k.target, conn.Options{
		Warn: func(warning *fault.Error) { warnings <- warning.Code },
		Attach: Attach(k.target, identity, Orders{}, func(_ context.Context, hello []byte) (net.Conn, error) {
			if k.life.Err() != nil {
				return nil, nil
			}
			ours, theirs := net.Pipe()
			go func() {
				defer theirs.Close()
				k.service.Serve(k.life, theirs)
			}()
			_, err := ours.Write(hello)
			return ours, err
		}),
	})
	k.t.Cleanup(session.Close)
	return session, warnings
}

type answer struct {
	result string
	err    error
}

// call starts a call, and returns the request as the server got it and where its answer will come.
func (k *kept) call(ctx context.Context, session *conn.Session) (rawjson.Value, <-chan answer) {
	k.t.Helper()
	answers := make(chan answer, 1)
	go func() {
		result, err := session.Do(ctx, conn.Request{Method: wire.MethodCallTool, Params: rawjson.Value(`{"name":"t"}`)})
		answers <- answer{string(result), err}
	}()
	return k.End().Take(wire.MethodCallTool), answers
}

func TestCommandsShareOneConnectionAndGetTheirOwnReplies(t *testing.T) {
	withKeeper(t, Identity{}, func(t *testing.T, k *kept) {
		a, _ := k.command(Identity{})
		b, _ := k.command(Identity{})
		ofA, forA := k.call(t.Context(), a)
		ofB, forB := k.call(t.Context(), b)
		k.End().Reply(ofB, `{"for":"b"}`)
		k.End().Reply(ofA, `{"for":"a"}`)
		if gotA, gotB := <-forA, <-forB; gotA.result != `{"for":"a"}` || gotB.result != `{"for":"b"}` || k.Dials() != 1 {
			t.Errorf("got %v and %v over %d connections", gotA, gotB, k.Dials())
		}
	})
}

func TestACommandThatGivesUpCancelsOnlyItsCall(t *testing.T) {
	withKeeper(t, Identity{}, func(t *testing.T, k *kept) {
		a, _ := k.command(Identity{})
		b, _ := k.command(Identity{})
		ctx, giveUp := context.WithCancel(t.Context())
		ofA, forA := k.call(ctx, a)
		ofB, forB := k.call(t.Context(), b)
		giveUp()
		k.End().Take(wire.MethodCancelled, `"requestId":`+string(rawjson.Get(ofA, "id")))
		k.End().None(wire.MethodCancelled)
		k.End().Reply(ofB, `{}`)
		if gotA, gotB := <-forA, <-forB; fault.From(gotA.err).Outcome != fault.Unknown || gotB.err != nil {
			t.Errorf("got %v and %v", gotA, gotB)
		}
	})
}

func TestTheCommandAfterACrashHearsThatTheStateIsGone(t *testing.T) {
	withKeeper(t, Identity{}, func(t *testing.T, k *kept) {
		first, _ := k.command(Identity{})
		_, lost := k.call(t.Context(), first)
		k.End().Close()
		if got := <-lost; fault.From(got.err).Outcome != fault.Unknown {
			t.Errorf("the call in flight got %v", got)
		}
		next, warnings := k.command(Identity{})
		if err := next.Connect(t.Context()); err != nil || len(warnings) != 1 || <-warnings != "restarted" {
			t.Errorf("the next command was not told: %v", err)
		}
		k.End().None(wire.MethodCallTool)
	})
}

func TestOtherFlagsAreRefusedAndInheritedOnesAreNeverDropped(t *testing.T) {
	withKeeper(t, Identity{Overrides: "a"}, func(t *testing.T, k *kept) {
		plain, _ := k.command(Identity{})
		other, _ := k.command(Identity{Overrides: "b"})
		if err := other.Connect(t.Context()); !fault.HasCode(err, "kept_alive_differently") {
			t.Errorf("other flags got %v", err)
		}
		_, inFlight := k.call(t.Context(), plain)
		k.stop()
		if got := <-inFlight; fault.From(got.err).Outcome != fault.Unknown {
			t.Errorf("the call in flight got %v", got)
		}
		synctest.Wait()
		if err := plain.Connect(t.Context()); !fault.HasCode(err, fault.CodeConnectionLost) {
			t.Errorf("a command went on without the keeper's flags: %v", err)
		}
	})
}

func TestAKeeperWhoseServerNeverStartsIsDone(t *testing.T) {
	withKeeper(t, Identity{}, func(t *testing.T, k *kept) {
		k.Refuse(fault.New(fault.BadFile, "no_such_program", "missing"))
		session, _ := k.command(Identity{})
		if err := session.Connect(t.Context()); !fault.HasCode(err, "no_such_program") || fault.From(err).Kind != fault.BadFile {
			t.Errorf("got %v", err)
		}
		<-k.service.Done
	})
}

func TestAListIsKeptUntilTheServerAnnouncesAChange(t *testing.T) {
	withKeeper(t, Identity{}, func(t *testing.T, k *kept) {
		session, _ := k.command(Identity{})
		expect := func(want int) {
			t.Helper()
			if tools, err := session.List(t.Context(), conn.Tools); len(tools) != want || err != nil {
				t.Errorf("got %d tools, want %d: %v", len(tools), want, err)
			}
		}
		expect(0)
		k.Answer("tools/list", `{"tools":[{"name":"t"}]}`)
		expect(0)
		k.End().Notify("notifications/tools/list_changed", "{}")
		synctest.Wait()
		expect(1)
	})
}
