package fuzz

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call"
	"mcpbus/internal/suite"
)

const (
	maxShrinkCalls = 200
	// These are counted in timeouts, of at least the default length.
	shrinkPatience = 2 // for shrinking one finding
	toolPatience   = 6 // for a tool's calls that crash, hang or block in a way that is known already

	afterLastCall = 100 * time.Millisecond
	afterReplay   = 500 * time.Millisecond
)

// toolRun is the fuzzing of one tool.
type toolRun struct {
	*Fuzzer
	*generator
	tool *call.Tool

	seen     []symptom
	hangs    []trigger       // they all look alike, so the members that cause them tell them apart
	avoided  []trigger       // of calls that cost a restart or a timeout
	slow     map[string]bool // arguments that aren't worth sending twice
	waits    bool            // the tool takes as long as it is told to
	garbles  bool            // valid arguments too give text that looks like garbage
	lost     time.Duration
	ordinary rawjson.Value // what shrinking aims for

	answered  bool // a valid call has had its reply
	abandoned int  // calls that were still at work when their time ran out

	earlier   *toolRun        // the tool before it, whose calls may yet crash the server
	lastCalls []rawjson.Value // its history when it ended
}

func newToolRun(f *Fuzzer, tool *call.Tool) (*toolRun, error) {
	g, err := newGenerator(tool.Schema, f.options.Seed)
	if err != nil {
		return nil, fmt.Errorf("its schema can't be used: %w", err)
	}
	if g.plain(g.root) == nil {
		return nil, errors.New("no harmless ones were found that pass its schema")
	}
	return &toolRun{Fuzzer: f, generator: g, tool: tool, slow: map[string]bool{}, ordinary: g.full()}, nil
}

// full returns plain arguments with every optional member.
func (g *generator) full() rawjson.Value {
	return rawjson.With(g.plain(g.root), g.optional(g.root.Forms()[0])...)
}

// planned returns the edges and then a few invalid arguments, as far as they fit in the runs, and how many edges don't.
func (g *generator) planned(runs int) (cases []rawjson.Value, leftOut int) {
	const runsForEachInvalid = 12
	invalid := g.invalid()
	invalid = invalid[:min(len(invalid), runs/runsForEachInvalid)]
	for _, args := range g.edges(g.root) {
		if len(cases)+len(invalid) == runs {
			leftOut++
		} else if g.root.takes(args) {
			cases = append(cases, args)
		}
	}
	return append(cases, invalid...), leftOut
}

func (t *toolRun) run(ctx context.Context) error {
	t.calls, t.history = 0, nil
	before, succeeded, remark := len(t.findings), false, ""
	cases, leftOut := t.planned(t.options.Runs)
	for i := range t.options.Runs {
		if t.lost > toolPatience*t.patience() {
			remark = "; stopped early, since it keeps crashing or taking too long"
			break
		}
		var args rawjson.Value
		if len(cases) > 0 {
			args, cases = cases[0], cases[1:]
		} else {
			args = t.drawn()
		}
		ok, err := t.try(ctx, args)
		if err != nil {
			return err
		}
		// If the plain arguments were refused, so were the edges around them. These reach further.
		if ok && !succeeded && i > 0 && len(t.findings) == before && t.root.takes(args) {
			t.rebase(args)
			t.ordinary = t.full()
			cases, leftOut = t.planned(t.options.Runs - i - 1)
		}
		succeeded = succeeded || ok
	}
	if leftOut > 0 {
		remark += fmt.Sprintf("; a higher --runs would try up to %s", phrase.Count(leftOut, "more edge"))
	}
	for _, s := range t.linger(ctx, afterLastCall).symptoms {
		if _, err := t.pursue(ctx, s, t.history[len(t.history)-1]); err != nil {
			return err
		}
	}
	t.lastCalls = t.history
	if t.abandoned > 0 {
		remark += fmt.Sprintf("; %s still at work after %s", phrase.Count(t.abandoned, "call"), t.options.Timeout)
	} else if !succeeded && len(t.findings) == before {
		remark += "; it refused them all, so little of it was tried"
	}
	own := slices.DeleteFunc(slices.Clone(t.findings[before:]), func(f Finding) bool { return f.Tool != t.tool.Name })
	t.options.Note("%s: %s, %s%s", t.tool.Name, phrase.Count(t.calls, "call"), phrase.Count(len(own), "finding"), remark)
	return nil
}

func (t *toolRun) patience() time.Duration { return max(t.options.Timeout, DefaultTimeout) }

// try makes one call, unless it would only repeat a costly one, and follows up what is new.
func (t *toolRun) try(ctx context.Context, args rawjson.Value) (succeeded bool, err error) {
	if t.waits {
		args = t.withoutWaits(args)
	}
	if t.slow[string(args)] || slices.ContainsFunc(t.avoided, func(known trigger) bool { return known.isIn(args) }) {
		return false, nil
	}
	start := time.Now()
	o, err := t.probe(ctx, t.tool, args)
	if err != nil {
		return false, err
	}
	if garbage().MatchString(o.text) && !t.garbles {
		t.garbles = t.root.Admits(args)
		if !t.garbles {
			o.add(Unchecked, "", "it took arguments that break its schema, and answered: "+o.text)
		}
	}
	if o.timedOut && o.symptoms == nil {
		t.abandoned++
	}
	t.answered = t.answered || !o.timedOut && t.root.Admits(args)
	if o.took > blockedPing {
		t.slow[string(args)] = true
	}
	switch {
	case o.took > time.Second && !t.waits && asksToWait(t.tool, args):
		t.waits = true
	case o.timedOut && o.symptoms == nil:
		t.avoided = append(t.avoided, triggerOf(args, t.withoutWaits(t.plain(t.root))))
	}
	if o.timedOut || slices.ContainsFunc(o.symptoms, symptom.isCostly) {
		t.lost += time.Since(start)
	}
	for _, s := range o.symptoms {
		cause, err := t.pursue(ctx, s, args)
		if err != nil {
			return false, err
		}
		if s.isCostly() && cause != nil {
			t.avoided = append(t.avoided, triggerOf(cause, t.plain(t.root)))
		}
	}
	return o.succeeded, nil
}

func (s symptom) isCostly() bool {
	return s.problem == Crash || s.problem == Hang || s.problem == Blocking
}

// pursue shrinks and reports a symptom, unless it is known. It returns the arguments that cause it, if it can tell.
func (t *toolRun) pursue(ctx context.Context, s symptom, args rawjson.Value) (cause rawjson.Value, err error) {
	_, known := (&outcome{symptoms: t.seen}).find(s)
	if s.problem == Hang {
		known = slices.ContainsFunc(t.hangs, triggerOf(args, t.plain(t.root)).hasPathsOf)
	}
	if known {
		if s.problem == Crash { // an earlier call may be to blame
			return nil, nil
		}
		return args, nil
	}
	repeatable, wait := true, time.Duration(0)
	var before []rawjson.Value
	switch s.problem {
	case Blocking: // once may be a module that loads, or a busy machine
		o, err := t.probe(ctx, t.tool, args)
		if _, again := o.find(s); !again {
			return nil, err
		}
	case Crash:
		history := t.history
		repeatable, err = t.crashes(ctx, 0, args)
		if !repeatable && err == nil {
			if blamed, err := t.blameEarlierTool(ctx, s); blamed || err != nil {
				return nil, err
			}
		}
		if !repeatable && err == nil && len(history) > 0 {
			wait = afterReplay
			before, repeatable, err = t.blame(ctx, history)
			args, before = before[len(before)-1], before[:len(before)-1]
		}
		if !repeatable && err == nil {
			s.message += " (this call alone doesn't cause it; it came after others)"
		}
	}
	t.seen = append(t.seen, s)
	if repeatable && err == nil {
		s, args, err = t.shrink(ctx, s, args, wait)
		cause, before = args, nil
	}
	if s.problem == Hang {
		t.hangs = append(t.hangs, triggerOf(args, t.plain(t.root)))
	}
	found := Finding{Tool: t.tool.Name, Problem: s.problem, Message: s.message, Arguments: args, Invalid: !t.root.Admits(args), late: wait > 0 || s.problem == StrayOutput}
	for _, args := range before {
		if refused := t.refused[t.tool.Name+string(args)]; refused || t.root.Admits(args) {
			found.before = append(found.before, suite.Step{Call: t.tool.Name, Arguments: args, Fails: refused})
		}
	}
	t.report(found)
	return cause, err
}

// blameEarlierTool hands a crash to the tool before this one, if that tool's calls end a fresh server by themselves.
func (t *toolRun) blameEarlierTool(ctx context.Context, s symptom) (bool, error) {
	earlier := t.earlier
	if earlier == nil || len(earlier.lastCalls) == 0 {
		return false, nil
	}
	t.earlier = nil // the server has been restarted since
	crashed, err := earlier.crashes(ctx, afterReplay, earlier.lastCalls...)
	if !crashed {
		return false, err
	}
	t.options.Note("%s: a crash came after its calls had been answered", earlier.tool.Name)
	t.history, earlier.earlier = earlier.lastCalls, nil
	_, err = earlier.pursue(ctx, s, earlier.lastCalls[len(earlier.lastCalls)-1])
	return true, err
}

// crashes reports whether the calls, or a wait after them, end a fresh server.
func (t *toolRun) crashes(ctx context.Context, wait time.Duration, calls ...rawjson.Value) (bool, error) {
	t.restart()
	for _, args := range calls {
		o, err := t.probe(ctx, t.tool, args)
		if err != nil || slices.ContainsFunc(o.symptoms, func(s symptom) bool { return s.problem == Crash }) {
			return err == nil, err
		}
	}
	return t.linger(ctx, wait).symptoms != nil, nil
}

// blame finds the shortest start of a history after which the server dies, and whether its last call is enough alone.
func (t *toolRun) blame(ctx context.Context, history []rawjson.Value) (calls []rawjson.Value, alone bool, err error) {
	survived, died := 0, len(history)
	for died-survived > 1 {
		middle := (survived + died) / 2
		crashed, err := t.crashes(ctx, afterReplay, history[:middle]...)
		if err != nil {
			return history[:died], false, err
		}
		if crashed {
			died = middle
		} else {
			survived = middle
		}
	}
	alone, err = t.crashes(ctx, afterReplay, history[died-1])
	return history[:died], alone, err
}

// shrink returns the simplest arguments that it finds to cause the same symptom. Valid ones stay valid.
func (t *toolRun) shrink(ctx context.Context, s symptom, args rawjson.Value, wait time.Duration) (symptom, rawjson.Value, error) {
	deadline := time.Now().Add(shrinkPatience * t.patience())
	tried := map[string]bool{string(args): true}
	halve := s.problem != Hang && s.problem != Blocking // each step would cost a timeout, and end at its edge
	candidates := simpler(args, t.ordinary, halve)
	for calls := 0; len(candidates) > 0 && calls < maxShrinkCalls && time.Now().Before(deadline); {
		candidate := candidates[0]
		candidates = candidates[1:]
		if tried[string(candidate)] || !t.root.Admits(candidate) {
			continue
		}
		tried[string(candidate)] = true
		calls++
		o, err := t.probe(ctx, t.tool, candidate)
		if err != nil {
			return s, args, err
		}
		o.symptoms = append(o.symptoms, t.linger(ctx, wait).symptoms...)
		if same, found := o.find(s); found {
			s, args, candidates = same, candidate, simpler(candidate, t.ordinary, halve)
		}
	}
	return s, args, nil
}
