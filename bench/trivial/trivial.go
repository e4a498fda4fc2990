// Package trivial is an MCP server that does as little work as it can, so that a measurement is of the client.
// It speaks both protocol eras, and sends large results straight from files.
package trivial

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"mcpbus/internal/base/rawjson"
)

// Server has the tools echo(text) and big.
type Server struct {
	// Files names the file that holds the result of each method; that of tools/call is big's.
	// The file of a notification holds whole messages, which are sent when it comes.
	Files  map[string]string
	Delay  time.Duration // before the answer to a handshake
	Legacy bool          // refuse server/discover, as a server from before 2026-07-28 does
}

// Complete opens a result with the fields that 2026-07-28 requires and that earlier clients ignore.
const Complete = `{"resultType":"complete","ttlMs":0,"cacheScope":"private",`

const (
	info  = `{"name":"trivial","version":"1"}`
	tools = Complete + `"tools":[` +
		`{"name":"echo","description":"Return the text.","inputSchema":{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}},` +
		`{"name":"big","description":"Return a prepared result.","inputSchema":{"type":"object"}}]}`
)

// Serve answers a stream of lines until it ends.
func (s Server) Serve(in io.Reader, out io.Writer) error {
	reader, writer := bufio.NewReaderSize(in, 64<<10), bufio.NewWriterSize(out, 64<<10)
	for {
		if reader.Buffered() == 0 {
			if err := writer.Flush(); err != nil {
				return err
			}
		}
		line, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return writer.Flush()
		}
		if err == nil {
			err = s.Answer(writer, line)
		}
		if err != nil {
			return err
		}
	}
}

// Answer writes the reply to a message as one line. A notification gets none.
func (s Server) Answer(w io.Writer, message []byte) error {
	var id, method, params rawjson.Value
	for name, value := range rawjson.Members(message) {
		switch string(name) {
		case `"id"`:
			id = value
		case `"method"`:
			method = value
		case `"params"`:
			params = value
		}
	}
	text, file := s.result(rawjson.String(method), params)
	switch {
	case id == nil && file == "":
		return nil
	case id == nil:
		return sendFile(w, "", file, "")
	case file != "":
		return sendFile(w, `{"jsonrpc":"2.0","id":`+string(id)+`,"result":`, file, "}\n")
	case text != "":
		_, err := fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", id, text)
		return err
	}
	_, err := fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"Method not found"}}`+"\n", id)
	return err
}

// result returns a result's text or the file that holds it, or neither for an unknown method.
func (s Server) result(method string, params rawjson.Value) (text, file string) {
	switch {
	case method == "tools/call" && rawjson.GetString(params, "name") == "echo":
		return `{"resultType":"complete","content":[{"type":"text","text":` + cmp.Or(string(rawjson.Get(params, "arguments", "text")), `""`) + `}]}`, ""
	case s.Files[method] != "":
		return "", s.Files[method]
	case method == "server/discover" && !s.Legacy:
		time.Sleep(s.Delay)
		return Complete + `"supportedVersions":["2026-07-28"],` + s.capabilities() + `,"_meta":{"io.modelcontextprotocol/serverInfo":` + info + `}}`, ""
	case method == "initialize":
		time.Sleep(s.Delay)
		return `{"protocolVersion":` + string(rawjson.Get(params, "protocolVersion")) + `,` + s.capabilities() + `,"serverInfo":` + info + `}`, ""
	case method == "ping", method == "shutdown":
		return "{}", ""
	case method == "tools/list":
		return tools, ""
	}
	return "", ""
}

// capabilities are those that the files call for.
func (s Server) capabilities() string {
	text := `"capabilities":{"tools":{}`
	for _, offer := range [][2]string{
		{"resources/", `"resources":{}`},
		{"prompts/", `"prompts":{}`},
		{"skills/", `"extensions":{"io.modelcontextprotocol/skills":{}}`},
		{"tasks/", `"extensions":{"io.modelcontextprotocol/tasks":{}}`},
	} {
		for method := range s.Files {
			if strings.HasPrefix(method, offer[0]) {
				text += "," + offer[1]
				break
			}
		}
	}
	return text + "}"
}

func sendFile(w io.Writer, before, path, after string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, io.MultiReader(strings.NewReader(before), file, strings.NewReader(after)))
	return err
}

// ServeLSP answers in the framing of the Language Server Protocol until the stream ends.
func (s Server) ServeLSP(in io.Reader, out io.Writer) error {
	for reader := bufio.NewReader(in); ; {
		var size int
		if _, err := fmt.Fscanf(reader, "Content-Length: %d\n\n", &size); err != nil {
			return err
		}
		message := make([]byte, size)
		if _, err := io.ReadFull(reader, message); err != nil || rawjson.GetString(message, "method") == "exit" {
			return err
		}
		var reply bytes.Buffer
		err := s.Answer(&reply, message)
		if err == nil && reply.Len() > 0 {
			_, err = fmt.Fprintf(out, "Content-Length: %d\r\n\r\n%s", reply.Len(), reply.Bytes())
		}
		if err != nil {
			return err
		}
	}
}
