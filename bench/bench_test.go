package main

import (
	"testing"
	"time"
)

func TestEveryCommandIsSwept(t *testing.T) {
	if err := unswept(); err != nil {
		t.Error(err)
	}
	all := sweepRows
	defer func() { sweepRows = all }()
	sweepRows = all[:len(all)-1]
	if unswept() == nil {
		t.Errorf("%s is not missed", all[len(all)-1].command)
	}
}

func TestEveryPublishedCaseExists(t *testing.T) {
	if found := publishedOf(cases); len(found) != len(published) {
		t.Errorf("only %d of %q are cases", len(found), published)
	}
}

func TestTablesShowTheFastestPeerThatDidTheJob(t *testing.T) {
	race := func(title string, ourTime time.Duration) *bench {
		b := &bench{benchCase: benchCase{title: title}}
		ours := b.mcpbus()
		ours.time = ourTime
		b.command("ours too").time = time.Microsecond
		b.peer("broken", "go").failure = "exit code 1"
		b.peer("slow", "go").time = 9 * time.Millisecond
		b.peer("quick", "go").time = 3 * time.Millisecond
		ours.faster(2, b.fastestPeer())
		return b
	}
	done := []*bench{race("won", time.Millisecond), race("lost", 6*time.Millisecond)}

	want := `| Work | mcpbus | Fastest peer | Goals |
|---|--:|--:|---|
| won | **1 ms** | quick, 3 ms | at least 2× as fast as quick: 3× |
| lost | 6 ms | quick, **3 ms** | at least 2× as fast as quick: **0.5×, missed** |
| Work | mcpbus | Fastest peer |
|---|--:|--:|
| won | **1 ms** | quick, 3 ms |
| lost | 6 ms | quick, **3 ms** |
`
	if got := goalsTable(done) + headlineTable(done); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
