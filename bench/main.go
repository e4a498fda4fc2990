// Command bench times whole mcpbus processes against baselines and peers, in one run. Use `make bench`.
//
// Each cases_TOPIC.go file registers its cases in init. A case prepares its inputs, names its contenders,
// races them and states its goals:
//
//	func coldCall(b *bench) {
//		ours := b.mcpbus("call", "echo", "text=hi", "--", "trivial").prints("hi")
//		stock := b.stock("-call", "echo", "-args", `{"text":"hi"}`, "trivial").prints("hi")
//		b.race()
//		ours.atMostTimes(1.15, stock)
//	}
//
// The sweep (sweep.go) adds a case for each command of mcpbus.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
)

var (
	only    = flag.String("only", "", "run the cases whose names match this `REGEXP`")
	rounds  = flag.Int("rounds", 5, "time each contender at least `N` times")
	budget  = flag.Duration("time", 750*time.Millisecond, "go on timing a contender until it has run this long")
	check   = flag.Bool("check", false, "only check that each contender runs and prints its answer")
	cpu     = flag.Bool("cpu", false, "take processor time, children included, for a machine that is busy")
	publish = flag.Bool("publish", false, "run only the cases of "+figuresPage+", and write their figures into it, its chart and the README")
)

type benchCase struct {
	name, title string
	run         func(*bench)
}

var cases []benchCase

// register adds a case. Its name is TOPIC/CASE, and its title says what work is measured.
func register(name, title string, run func(*bench)) {
	cases = append(cases, benchCase{name, title, run})
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := runCases(); err != nil {
		log.Fatal(err)
	}
}

func runCases() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	pattern, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	chosen := slices.DeleteFunc(cases, func(c benchCase) bool { return !pattern.MatchString(c.name) })
	if *publish {
		chosen = publishedOf(chosen)
	}
	if len(chosen) == 0 {
		return fmt.Errorf("no case matches %q", *only)
	}
	if err := errors.Join(unswept(), buildHelpers(ctx)); err != nil {
		return err
	}

	// Timing needs the machine to itself; checking doesn't.
	slots := make(chan struct{}, 1)
	if *check {
		slots = make(chan struct{}, min(runtime.NumCPU(), 4))
	}
	done, failures := make([]*bench, len(chosen)), make([]error, len(chosen))
	var running sync.WaitGroup
	for i, c := range chosen {
		slots <- struct{}{}
		if ctx.Err() != nil {
			break
		}
		running.Go(func() {
			defer func() { <-slots }()
			done[i] = &bench{benchCase: c, ctx: ctx}
			if err := done[i].execute(); err != nil {
				failures[i] = fmt.Errorf("%s: %w", c.name, err)
				fmt.Printf("%s: FAILED\n", c.name)
				return
			}
			fmt.Print(done[i].summary())
		})
	}
	running.Wait()
	if err := cmp.Or(ctx.Err(), errors.Join(failures...)); err != nil || *check {
		return err
	}
	fmt.Print(missedGoals(done))
	if *publish {
		return publishFigures(done)
	}
	return nil
}

// buildHelpers builds trivial and stock as mcpbus is built, and puts all three first on PATH.
func buildHelpers(ctx context.Context) error {
	bin, err := filepath.Abs("bin")
	if err != nil {
		return err
	}
	helpers := filepath.Join(bin, "bench")
	for name, source := range map[string]string{"trivial": "./bench/trivial/stdio", "stock": "./bench/stock"} {
		build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", filepath.Join(helpers, name), source)
		if out, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("building %s: %w\n%s", name, err, out)
		}
	}
	return os.Setenv("PATH", strings.Join([]string{bin, helpers, os.Getenv("PATH")}, string(filepath.ListSeparator)))
}
