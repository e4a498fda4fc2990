package testscripts

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"
)

func init() {
	programs["launched"], programs["fileserver"] = launched, fileServer
	commands["zip"], commands["withenv"] = zipFiles, withEnv
}

// launched is a stdio server whose tool show tells its folder, its arguments and its environment.
func launched() {
	s := server.NewMCPServer("launched", "1")
	s.AddTool(mcp.NewTool("show"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		dir, _ := os.Getwd()
		return mcp.NewToolResultText(fmt.Sprintf("dir=%s\nargs=%q\n%s", dir, os.Args[1:], strings.Join(os.Environ(), "\n"))), nil
	})
	_ = server.ServeStdio(s)
}

// fileServer serves the working folder on loopback, for the verb listening. /moved/PATH redirects to /PATH.
func fileServer() {
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir(".")))
	mux.HandleFunc("/moved/{path...}", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/"+r.PathValue("path"), http.StatusFound)
	})
	fmt.Println(httptest.NewServer(mux).URL)
	select {}
}

// zipFiles writes an archive that records no modes, as one packed on Windows: zip OUT NAME=FILE...
func zipFiles(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: zip OUT NAME=FILE...")
	}
	var files []txtar.File
	for _, arg := range args[1:] {
		name, file, _ := strings.Cut(arg, "=")
		files = append(files, txtar.File{Name: name, Data: []byte(ts.ReadFile(file))})
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), zipped(files), 0o600))
}

func zipped(files []txtar.File) []byte {
	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	for _, file := range files {
		entry, _ := writer.Create(file.Name) // writing to memory can't fail
		_, _ = entry.Write(file.Data)
	}
	_ = writer.Close()
	return packed.Bytes()
}

// withEnv copies a file with the script's variables filled in, and makes its folder: withenv FROM TO
func withEnv(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 2 {
		ts.Fatalf("usage: withenv FROM TO")
	}
	text := os.Expand(ts.ReadFile(args[0]), func(name string) string { return filepath.ToSlash(ts.Getenv(name)) })
	ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(args[1])), 0o700))
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(text), 0o600))
}
