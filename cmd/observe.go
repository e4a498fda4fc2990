package cmd

import (
	"cmp"
	"io"
	"net/http"
	"os"
	"slices"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
	"mcpbus/internal/trace"
)

type observeFlags struct {
	traceFile string

	secrets  secret.Redactor // of every target so far
	recorder *trace.Recorder
	mu       sync.Mutex
	channels map[string]*trace.Channel
}

// declare adds --trace to a command that records. Other commands accept and ignore it, so that a wrapper can always
// pass it.
func (f *observeFlags) declare(flags *pflag.FlagSet) {
	flags.StringVar(&f.traceFile, "trace", "", "record every message in `FILE` as JSON lines, or for - on stderr")
}

// appendsToTrace is the annotation of a command whose runs share one trace.
const appendsToTrace = "appendsToTrace"

// openTrace starts the trace that --trace asks for. The tap, and a command that records nothing, keep what the file holds.
func (a *app) openTrace(c *cobra.Command, args []string) error {
	f := &a.connect.observe
	if f.traceFile == "" {
		return nil
	}
	var out io.Writer = traceWriter{a}
	if f.traceFile != "-" {
		keep := c.Annotations[appendsToTrace] != "" || c.Flags().Lookup("trace") == c.Root().PersistentFlags().Lookup("trace")
		if !keep && slices.Contains(args, "replay") && namesFile(args, f.traceFile) {
			return usageError("--trace would replace %s, which is the trace to replay", f.traceFile).WithHint("leave out --trace, or name another file")
		}
		file, err := trace.Create(f.traceFile, keep)
		if err != nil {
			return err
		}
		out = file // open until the process ends, since a child's exit is recorded last of all
	}
	f.recorder, f.channels = trace.NewRecorder(out, a.warnf), map[string]*trace.Channel{}
	if f.traceFile == "-" {
		f.recorder.Settle() // in step with warnings and errors
	}
	a.onExit(f.recorder.Settle)
	return nil
}

// namesFile reports whether one of the words is a path of that file.
func namesFile(words []string, path string) bool {
	file, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(words, func(word string) bool {
		other, err := os.Stat(word)
		return err == nil && os.SameFile(file, other)
	})
}

// traceOf returns the target's channel of the trace, or nil if there is none.
func (a *app) traceOf(target *resolve.Target) *trace.Channel {
	f := &a.connect.observe
	if f.recorder == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.channels[target.Key()+target.Name()] == nil {
		f.channels[target.Key()+target.Name()] = f.recorder.Channel(target.Name(), target.Redactor(), a.selection.ShowSecrets)
	}
	return f.channels[target.Key()+target.Name()]
}

func (a *app) observeHTTP(target *resolve.Target, base http.RoundTripper) http.RoundTripper {
	if channel := a.traceOf(target); channel != nil {
		return channel.HTTP(base)
	}
	return base
}

// observeSession records a session under --trace, and under -v shows the server's stderr and logs as they come.
func (a *app) observeSession(target *resolve.Target, options *conn.Options) error {
	channel := a.traceOf(target)
	if channel != nil || a.connect.verbose {
		options.Observe = func(event conn.Event) {
			if channel != nil {
				channel.Event(target, event)
			}
			if a.connect.verbose && event.Kind == conn.Stderr {
				a.showOutput(target.Name(), string(event.Text))
			}
		}
	}
	if a.connect.verbose {
		options.LogLevel = "debug"
		options.OnNotification = func(m wire.Message) {
			if m.Method == wire.MethodLog {
				data := rawjson.Get(m.Params, "data")
				a.showOutput(target.Name(), rawjson.GetString(m.Params, "level")+": "+cmp.Or(rawjson.String(data), string(data)))
			}
		}
	}
	return nil
}
