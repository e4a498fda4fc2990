package watch

import (
	"context"
	"slices"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/conn"
)

// subscribe asks for notifications. A server that turns some down is still worth watching.
func (f *follower) subscribe(ctx context.Context, session *conn.Session, info conn.Info, fail context.CancelCauseFunc) error {
	if info.Modern {
		return f.listen(ctx, session, info, fail)
	}
	for _, uri := range f.Resources {
		_, err := session.Do(ctx, conn.Request{Method: "resources/subscribe", Params: rawjson.Object(rawjson.Field{Name: "uri", Value: rawjson.Quote(uri)})})
		if conn.RPCCode(err) != 0 {
			f.Warn("updates of %s will not be reported: %v", uri, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// listen opens the modern era's stream and returns once it is acknowledged. When it ends, so does the connection.
func (f *follower) listen(ctx context.Context, session *conn.Session, info conn.Info, fail context.CancelCauseFunc) error {
	wanted := info.EveryChange()
	wanted.URIs = f.Resources
	agreed := session.Listen(ctx, wanted, func(err error) {
		if conn.RPCCode(err) != 0 {
			f.Warn("changes will not be reported: %v", err)
		} else {
			fail(err)
		}
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	for _, uri := range f.Resources {
		if !slices.Contains(agreed.URIs, uri) {
			f.Warn("updates of %s will not be reported: server %q did not agree to send them", uri, f.target.Name())
		}
	}
	return nil
}
