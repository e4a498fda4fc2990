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

func TestEveryCaseIsPublished(t *testing.T) {
	published := map[string]bool{}
	for _, section := range sections {
		published[section.topic] = true
	}
	for _, c := range cases {
		if !published[topic(c.name)] {
			t.Errorf("no section has the topic of %s", c.name)
		}
	}
}

func TestTablesShowEachFigureBesideItsRow(t *testing.T) {
	b := &bench{benchCase: benchCase{title: "work"}}
	ours, peer, shell := b.mcpbus(), b.baseline("peer"), b.baseline("peer").as("its shell")
	b.baseline("broken").failure = "exit code 1"
	other := b.mcpbus().as("-o yaml")
	ours.time, peer.time, shell.time, other.time = 2*time.Millisecond, 3*time.Millisecond, time.Millisecond, 5*time.Millisecond
	ours.peak = 20 * megabyte
	ours.faster(2, peer)
	other.atMostTimes(3, ours)

	want := `| Work | mcpbus | peer | broken | Goals |
|---|--:|--:|--:|---|
| work | 2 ms, 20 MB | 3 ms; its shell 1 ms | fails | at least 2× as fast as peer: **1.5×, missed** |
| … -o yaml | 5 ms |  |  | at most 3× as long as mcpbus: 2.5× |
| Work | mcpbus | peer | broken |
|---|--:|--:|--:|
| work | 2 ms | 3 ms; its shell **1 ms** | fails |
`
	if got := topicTable([]*bench{b}) + headlineTable([]*bench{b}); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
