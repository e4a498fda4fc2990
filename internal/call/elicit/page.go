package elicit

import (
	"context"
	"net/url"
	"strings"
	"unicode"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/web"
)

type pageKey struct{ server, id string }

// visitAll has the user deal with each page that error -32042 lists, unless that was tried too often.
func (a *Asker) visitAll(ctx context.Context, server string, elicitations []rawjson.Value, exhausted bool) error {
	for _, params := range elicitations {
		q := question{server, rawjson.With(params, rawjson.Field{Name: "mode", Value: rawjson.Quote("url")})}
		if exhausted {
			return q.failure(fault.NeedsInput, "input_required", "still needs a visit to %s after %d tries", rawjson.GetString(params, "url"), maxRetries).
				WithHint("finish what the page asks for, then run this again")
		}
		action, err := a.visit(ctx, q)
		if err != nil {
			return err
		}
		if action != accept {
			return q.failure(fault.NeedsInput, "input_declined", "needs a visit to %s, and the answer was %q", rawjson.GetString(params, "url"), action).
				WithHint("open the page, then run this again")
		}
	}
	return nil
}

// completed takes the params of notifications/elicitation/complete, and ends the wait for that page.
func (a *Asker) completed(server string, params rawjson.Value) {
	if waiting, ok := a.pages.LoadAndDelete(pageKey{server, rawjson.GetString(params, "elicitationId")}); ok {
		done, _ := waiting.(chan struct{})
		close(done)
	}
}

// visit has the user open a page, and returns accept once they have finished with it. No flag can consent for them.
func (a *Asker) visit(ctx context.Context, q question) (action string, err error) {
	address := rawjson.GetString(q.params, "url")
	page, err := url.Parse(address)
	switch {
	case err != nil || !web.IsPage(page):
		return "", q.failure(fault.NeedsInput, "bad_question", "asks to open %q, which is not an http or https URL", shorten(address)).
			WithHint("mcpbus opens no other kind; report this to the server's authors")
	case a.Hook.Command != "":
		action, _, err = a.Hook.run(ctx, q)
		return action, err
	case a.Terminal == nil:
		return "", q.failure(fault.NeedsInput, "input_required", "asks you to open %s: %q", address, shorten(q.message())).
			WithHint("open it and run this again, or run this on a terminal, or with --on-elicit CMD")
	}
	key, done := pageKey{q.server, rawjson.GetString(q.params, "elicitationId")}, make(chan struct{})
	a.pages.Store(key, done)
	defer a.pages.Delete(key)
	return a.Terminal.visit(ctx, q, page, done)
}

func (t *Terminal) visit(ctx context.Context, q question, page *url.URL, done <-chan struct{}) (action string, err error) {
	defer t.begin()()
	address := rawjson.GetString(q.params, "url")
	if err := t.introduce(ctx, q, "asks you to open a page"); err != nil {
		return "", err
	}
	t.printf("\n  %s\n\nThe page is on %s.\n", address, t.bold(page.Hostname()))
	for _, doubt := range doubts(page) {
		t.printf("Take care: %s.\n", doubt)
	}
	action, err = t.choose(ctx, "Open it?", "", "yes", "no", cancel)
	if action != "yes" {
		return refusal(action), err
	}
	t.printf("Press Enter when you are done with the page, or Ctrl-D to cancel. ")
	for opened := web.OpenBrowser(address); ; {
		select {
		case failure := <-opened:
			opened = nil
			if failure != nil {
				t.printf("\nIt could not be opened (%s).\nOpen it yourself, then press Enter. ", failure.Error())
			}
		case <-done:
			t.printf("\nThe server says that it is done.\n")
			return accept, nil
		case typed := <-t.nextLine():
			t.pending = nil
			if typed.ended {
				t.printf("\n")
				return cancel, nil
			}
			return accept, nil
		case <-ctx.Done():
			t.printf("\n")
			return "", context.Cause(ctx)
		}
	}
}

// doubts lists what could mislead someone about where a URL leads.
func doubts(page *url.URL) (doubts []string) {
	host := strings.ToLower(page.Hostname())
	if strings.Contains("."+host, ".xn--") || strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII }) {
		doubts = append(doubts, "the host has letters beyond ASCII, which can imitate another name")
	}
	if page.User != nil {
		doubts = append(doubts, "what stands before the @ is not the host")
	}
	if !web.IsPrivate(page) {
		doubts = append(doubts, "the connection is not encrypted")
	}
	return doubts
}
