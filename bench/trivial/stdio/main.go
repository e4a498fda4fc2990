// Command stdio is the trivial server on stdin and stdout. It links no HTTP code, so it starts as fast as Go does.
//
//	trivial [-delay D] [-legacy] [-lsp] [METHOD=FILE...]
package main

import (
	"flag"
	"log"
	"os"
	"strings"

	"mcpbus/bench/trivial"
)

func main() {
	server := trivial.Server{Files: map[string]string{}}
	flag.DurationVar(&server.Delay, "delay", 0, "wait before answering a handshake")
	flag.BoolVar(&server.Legacy, "legacy", false, "refuse server/discover")
	lsp := flag.Bool("lsp", false, "be a language server")
	flag.Parse()
	for _, pair := range flag.Args() {
		method, file, _ := strings.Cut(pair, "=")
		server.Files[method] = file
	}
	serve := server.Serve
	if *lsp {
		serve = server.ServeLSP
	}
	if err := serve(os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}
