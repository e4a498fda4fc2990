package trace

import (
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

// Request is a client's request and how it ended. It has no Result and no Error if the server never replied.
type Request struct {
	Method                string
	Params, Result, Error rawjson.Value
	Answers               rawjson.Value // the fields of the forms that were filled in for it, as one object
}

// connection is the requests of one process or connection while a trace is read.
type connection struct {
	requests []*Request
	byID     map[string]*Request
	latest   map[string]*Request // by method and subject, for a request that is sent again with answers
}

// Requests returns what the client asked of a server, for each connection. The name may be empty if the trace has only one.
func Requests(source Source, server string) ([][]*Request, error) {
	var all []*connection
	open, servers := map[stream]*connection{}, map[string]bool{}
	for line, err := range source.lines() {
		if err != nil {
			return nil, err
		}
		servers[line.Server] = true
		if server != "" && line.Server != server {
			continue
		}
		if ofLanguageServer(line.parsed) {
			return nil, fault.New(fault.BadFile, "bad_trace", "%s is a trace of a language server, not of an MCP server", source.Name).
				WithHint("'mcpbus server trace' shows what passed")
		}
		if open[line.stream()] == nil || line.Kind == KindStart {
			open[line.stream()] = &connection{byID: map[string]*Request{}, latest: map[string]*Request{}}
			all = append(all, open[line.stream()])
		}
		open[line.stream()].add(line)
	}
	requests := make([][]*Request, len(all))
	for i, c := range all {
		requests[i] = c.requests
	}
	return requests, checkServer(source, server, servers)
}

func (c *connection) add(line *Line) {
	switch m := line.parsed; {
	case line.Direction == Out && m.IsRequest():
		key, responses := m.Method+" "+subject(m), rawjson.Get(m.Params, "inputResponses")
		request := c.latest[key]
		if request == nil || responses == nil && rawjson.Get(m.Params, "requestState") == nil {
			request = &Request{Method: m.Method, Params: m.Params.Clone()}
			c.requests = append(c.requests, request)
		}
		for _, response := range rawjson.Members(responses) {
			request.addAnswer(response)
		}
		request.Result = nil
		c.byID[idKey(m.ID)], c.latest[key] = request, request
	case line.Direction == Out && m.IsReply() && len(c.requests) > 0:
		c.requests[len(c.requests)-1].addAnswer(m.Result)
	case line.Direction == In && m.IsReply():
		if request := c.byID[idKey(m.ID)]; request != nil {
			request.Result, request.Error = m.Result.Clone(), m.Error.Clone()
		}
	}
}

// addAnswer takes the fields of a form that the client accepted.
func (r *Request) addAnswer(answer rawjson.Value) {
	if rawjson.GetString(answer, "action") != "accept" {
		return
	}
	if r.Answers == nil {
		r.Answers = rawjson.Value("{}")
	}
	for name, value := range rawjson.Members(rawjson.Get(answer, "content")) {
		r.Answers = rawjson.With(r.Answers, rawjson.Field{Name: rawjson.String(name), Value: value})
	}
}
