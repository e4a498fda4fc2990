// Package conn turns a server that passed the gate into a live session: transports, negotiation of the
// protocol era, paging, limits, retries and the child's lifetime. Parameters and results stay raw JSON.
//
// A Session holds a link, which is one connection and its requests in flight, and opens another when that is lost.
// A link sends over a carrier: the one stream carrier (stdio, WebSocket, the SDK control channel, the keep-alive
// socket), Streamable HTTP, or the older HTTP+SSE.
//
// The transports are ours, and mcp-go supplies constants and header names. Its own decode errors, notifications and
// a server's requests into Go maps, which rounds numbers, and the one for HTTP+SSE drops a server's requests.
// library_test.go shows both losses.
//
// A request that may have run is never sent again.
package conn
