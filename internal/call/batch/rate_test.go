package batch

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mcpbus/internal/base/rawjson"
)

func TestRates(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"20/s": 50 * time.Millisecond, "4": 250 * time.Millisecond, "120/min": 500 * time.Millisecond, "0.5/s": 2 * time.Second,
		"1/5s": 5 * time.Second, "60/h": time.Minute,
		"": 0, "0/s": 0, "-1/s": 0, "-1/-1s": 0, "1/0s": 0, "NaN": 0, "Inf/s": 0, "1/": 0, "1/week": 0, "1e-99/h": 0,
	} {
		var rate Rate
		if err := rate.Set(text); time.Duration(rate) != want || (err != nil) != (want == 0) {
			t.Errorf("%q gives %v and %v, want %v", text, time.Duration(rate), err, want)
		}
	}
}

func TestASlowCallIsFollowedByNoBurst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var starts []time.Duration
		began := time.Now()
		var call Call
		call.Send = func(context.Context) (rawjson.Value, bool, error) {
			starts = append(starts, time.Since(began))
			if len(starts) == 2 {
				time.Sleep(5 * time.Second)
			}
			return rawjson.Value("1"), true, nil
		}
		err := Batch{
			Parallel: 1, MaxLineBytes: 10, Rate: Rate(time.Second),
			Prepare: func(context.Context, Line) (Call, error) { return call, nil },
			Print:   func(rawjson.Value) error { return nil },
			Flush:   func() error { return nil },
		}.Run(t.Context(), strings.NewReader("{}\n{}\n{}\nbad\n{}\n"))
		if got := fmt.Sprint(starts); got != "[0s 1s 6s 7s]" || err == nil {
			t.Errorf("calls began at %s, and the error is %v", got, err)
		}
	})
}

func FuzzRates(f *testing.F) {
	for _, seed := range []string{"20/s", "4", "120/min", "1/5s", "1e-6/h", "1e30"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var rate, again Rate
		if rate.Set(text) != nil {
			return
		}
		err := again.Set(rate.String())
		if rate <= 0 || err != nil || again != rate {
			t.Fatalf("%q is %d, written %s, which is %d, %v", text, rate, &rate, again, err)
		}
	})
}
