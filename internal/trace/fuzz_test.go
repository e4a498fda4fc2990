package trace

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/secret"
)

func FuzzWhatIsRecordedReadsBack(f *testing.F) {
	f.Add(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"t","arguments":{"token":"abc"}}}`, "{\"jsonrpc\":\"2.0\",\n\"id\":1,\"result\":{}}")
	f.Fuzz(func(t *testing.T, request, reply string) {
		const known = "Zq8vK2mW9xLp4Tn7"
		var file bytes.Buffer
		recorder := NewRecorder(&file, t.Errorf)
		recorder.Settle()
		channel := recorder.Channel("s", secret.NewRedactor(known), false)
		for _, said := range [][2]string{{Out, request}, {In, reply}} {
			if text := []byte(strings.TrimSpace(said[1])); json.Valid(text) && rawjson.Value(text).Kind() == '{' {
				channel.Message(said[0], text)
			} else {
				channel.Stray(said[0], text)
			}
		}
		channel.Stderr([]byte(request + known + reply))
		count := 0
		for line, err := range (Source{"f", &file, t.Errorf}).lines() {
			count++
			if err != nil || line.Kind == KindStderr && strings.Contains(line.Text, known) {
				t.Fatalf("%+v, %v", line, err)
			}
		}
		if count != 3 {
			t.Fatalf("%d lines came back", count)
		}
	})
}

func FuzzAnyTraceShowsAndLoads(f *testing.F) {
	const start = `{"v":1,"time":"2026-01-01T00:00:00Z","run":1,"server":"s",`
	f.Add(start + `"direction":"out","kind":"message","message":{"jsonrpc":"2.0","id":1,"method":"initialize"}}` + "\n" +
		start + `"direction":"in","kind":"message","message":{"jsonrpc":"2.0","id":1,"error":{"code":1}}}` + "\n" +
		start + `"direction":"in","kind":"http","status":401}` + "\n" + start + `"direction":"in","kind":"exit","exitStatus":1}`)
	f.Fuzz(func(t *testing.T, text string) {
		source := func() Source { return Source{"f", strings.NewReader(text), func(string, ...any) {}} }
		for step, err := range Timeline(source()) {
			if err != nil {
				return
			}
			if _, err := rawjson.Marshal(step); err != nil || step.String() == "" {
				t.Fatalf("%+v: %v", step, err)
			}
		}
		if recording, err := Load(source(), ""); err == nil {
			recording.Serve(t.Context(), strings.NewReader(""), io.Discard, io.Discard, "")
		}
	})
}
