package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"time"
)

func init() {
	register("config/bundle-unpack", "expanding a bundle of 3,000 files", unpackBundle)
}

func unpackBundle(b *bench) {
	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	add := func(name, text string) {
		file, err := writer.Create(name)
		b.must(err)
		_, err = file.Write([]byte(text))
		b.must(err)
	}
	add("manifest.json", `{"manifest_version":"0.3","name":"many","version":"1","description":"d","author":{"name":"a"},
		"server":{"type":"node","mcp_config":{"command":"node","args":["${__dirname}/index.js"]}}}`)
	for i := range 3000 {
		add(fmt.Sprintf("node_modules/p%d/lib/f%d.js", i/20, i), joined(300, func(line int) string { return fmt.Sprintf("exports.v%d = %d\n", line, i*line) }))
	}
	b.must(writer.Close())
	path := b.write("many.mcpb", packed.String())
	time.Sleep(2 * time.Second) // a file that has only just changed is not remembered
	b.mcpbus("plugin", "expand", path).as("at first").prints("active").after(b.emptyHome)
	b.peer("unzip", "unzip", "-d", "out", path).prints("manifest.json").after(func() { b.remove("out") })
	b.race()
	again, bare := b.mcpbus("plugin", "expand", path).as("once unpacked").prints("active"), b.bare()
	b.race()
	again.atMostTimes(2, bare)
}
