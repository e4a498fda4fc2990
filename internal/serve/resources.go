package serve

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/yosida95/uritemplate/v3"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/conn"
	"mcpbus/internal/lock"
	"mcpbus/internal/serve/relay"
)

// aliasPrefix goes before a URI that an earlier server offers too.
func (m *member) aliasPrefix() string { return "mcpbus://servers/" + url.QueryEscape(m.name) + "/" }

func (g *gateway) read(ctx context.Context, call *relay.Call) (rawjson.Value, error) {
	uri := rawjson.GetString(call.Params, "uri")
	m, own, err := g.route(ctx, call, uri)
	if err == nil {
		err = m.permitURI(ctx, own)
	}
	if err != nil {
		return nil, err
	}
	return m.forward(ctx, call, rawjson.Field{Name: "uri", Value: rawjson.Quote(own)})
}

// permitURI refuses a URI that belongs to a resource or template which is not as the lock has it. One that belongs
// to nothing listed passes, since a tool's result may link to it.
func (m *member) permitURI(ctx context.Context, uri string) error {
	for _, claim := range claims() {
		if !m.checks(claim.kind) || !m.gateway.Lock.Pins(m.name, lock.KindOf(claim.kind)) {
			continue
		}
		l, err := m.reach(ctx, claim.kind, anyAge)
		if err != nil {
			return err
		}
		covered := false
		for _, it := range l.items {
			if claim.covers(it, uri) {
				covered, err = true, cmp.Or(err, it.refusal)
			}
		}
		if covered {
			return err
		}
	}
	return nil
}

// A claim is a test by which a server's listed item can match a URI.
type claim struct {
	kind   conn.ListKind
	covers func(it *item, uri string) bool
}

// claims returns the tests, the most reliable first.
func claims() []claim {
	return []claim{
		{conn.Resources, func(it *item, uri string) bool { return it.own == uri }},
		{conn.Skills, func(it *item, uri string) bool {
			folder, isSkill := strings.CutSuffix(it.own, "/SKILL.md")
			return isSkill && strings.HasPrefix(uri+"/", folder+"/")
		}},
		{conn.Templates, func(it *item, uri string) bool {
			return it.own == uri || it.pattern() != nil && it.pattern().MatchString(uri)
		}},
	}
}

func patternOf(text string) *regexp.Regexp {
	const mostRepeats = 1000 // in a regexp; the library panics at an expression with more variables
	if template, err := uritemplate.New(text); err == nil && strings.Count(text, ",") <= mostRepeats {
		return template.Regexp()
	}
	return nil
}

// route returns the server that a URI belongs to, and the URI as that server knows it. A URI is never tried on one
// server after another, which would show it to servers that it isn't meant for.
func (g *gateway) route(ctx context.Context, call *relay.Call, uri string) (*member, string, error) {
	for _, m := range g.all() {
		if own, aliased := strings.CutPrefix(uri, m.aliasPrefix()); aliased {
			return m, own, m.restarting()
		}
	}
	var surveys []survey
	for _, maxAge := range [...]time.Duration{anyAge, recent} {
		surveys = nil
		for _, claim := range claims() {
			all, err := g.survey(ctx, claim.kind, maxAge)
			if err != nil {
				return nil, "", err
			}
			for _, one := range all {
				covers := slices.ContainsFunc(one.items, func(it *item) bool { return claim.covers(it, uri) })
				// A server that is restarting is waited for if the URI was its own, or may be.
				if isRestarting(one.err) && (covers || one.connection == nil || maxAge == recent) {
					return nil, "", one.err
				}
				if covers {
					return one.member, uri, nil
				}
			}
			surveys = append(surveys, all)
		}
	}
	if m := guess(ctx, slices.Concat(surveys...), uri); m != nil {
		return m, uri, nil
	}
	code := mcp.RESOURCE_NOT_FOUND
	if call.Modern {
		code = mcp.INVALID_PARAMS
	}
	return nil, "", refusalWith(code, fmt.Sprintf("Resource not found: no server offers %q; %s reads from a server that you name", uri, readBridge),
		rawjson.Field{Name: "uri", Value: rawjson.Quote(uri)})
}

// guess finds the server for a URI that matches nothing listed, such as a link in a tool's result: the only one that
// uses its scheme, or else the only one that has resources.
func guess(ctx context.Context, all survey, uri string) *member {
	scheme := uri[:strings.IndexByte(uri, ':')+1]
	ofScheme, withResources := map[*member]bool{}, map[*member]bool{}
	for _, one := range all {
		if scheme != "" && slices.ContainsFunc(one.items, func(it *item) bool { return strings.HasPrefix(it.own, scheme) }) {
			ofScheme[one.member] = true
		}
		if one.err != nil {
			continue
		}
		if info, _ := one.upstream.Session.Info(ctx); info.Declares("resources") {
			withResources[one.member] = true
		}
	}
	for _, candidates := range [...]map[*member]bool{ofScheme, withResources} {
		for m := range candidates {
			if len(candidates) == 1 {
				return m
			}
		}
	}
	return nil
}
