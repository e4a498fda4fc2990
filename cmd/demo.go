package cmd

import (
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/demo"
)

func newDemo(a *app) *cobra.Command {
	var port uint16
	c := &cobra.Command{
		Use:   "demo",
		Short: "Be a small sample MCP server",
		Long: `Be a small sample MCP server, for trying the other commands with nothing else installed.

It has the tools echo, add, count_words, counter, wait and fail, the resource demo://about,
the template demo://greeting/{name} and the prompt review. It touches no file.

It speaks on stdin and stdout. With --http it serves Streamable HTTP on 127.0.0.1 instead,
prints its URL and runs until interrupted.`,
		Example: `  mcpbus tools list --brief -- mcpbus demo
  mcpbus call add a=0.1 b=0.2 --data -- mcpbus demo
  mcpbus demo --http 8931 &
  mcpbus call http://127.0.0.1:8931/mcp counter --data --retry 5`,
		Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			if !c.Flags().Changed("http") {
				if isTerminal(a.In) {
					a.notef("waiting for MCP messages on stdin; to try this server, run: mcpbus tools list -- mcpbus demo")
				}
				return demo.ServeStdio(c.Context(), a.In, &a.watched)
			}
			listener, err := new(net.ListenConfig).Listen(c.Context(), "tcp", fmt.Sprintf("127.0.0.1:%d", port))
			if err != nil {
				return fault.New(fault.Unreachable, "listen_failed", "%w", err).WithHint("choose another port, or 0 for any free one")
			}
			defer listener.Close()
			if _, err := fmt.Fprintf(a.Out, "http://%s%s\n", listener.Addr(), demo.Path); err != nil {
				return err
			}
			return demo.ServeHTTP(c.Context(), listener)
		},
	}
	c.Flags().Uint16Var(&port, "http", 0, "serve Streamable HTTP on this loopback `PORT`; 0 takes any free one")
	return c
}
