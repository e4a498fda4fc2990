// Package conn connects to a server that has passed the gate: transports, version negotiation, paging, timeouts,
// retries and the child's lifetime. Parameters and results stay raw JSON, and a request that may have run is never
// sent again.
//
// A Session holds a link, which is one connection and its requests in flight, and opens another when that is lost.
// A link sends over a transport: a stream (stdio, WebSocket, the SDK control channel, an Attachment), Streamable HTTP,
// or the older HTTP+SSE.
//
// mcp-go supplies only constants and header names. Its transports round numbers and drop some of a server's
// requests, as library_test.go shows.
package conn
