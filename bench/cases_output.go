package main

func init() {
	register("output/text", "a 20 MB text result", func(b *bench) {
		file := b.write("result.json", plainText(20*megabyte))
		callBig(b, file).as("json")
		indented := callBig(b, file, "--pretty").as("json, indented")
		stock := b.stock("-indent", "-call", "big", "trivial", "tools/call="+file).prints(lastWords)
		for _, format := range []string{"jsonl", "yaml", "text"} {
			callBig(b, file, "-o", format).as(format)
		}
		callBig(b, file, "-o", "table").as("table").prints("text")
		callBig(b, file, "--jq", ".content[0].text").as("--jq .content[0].text")
		saved := callBig(b, file, "--max-output-tokens", "25000").as("--max-output-tokens").prints("savedTo")
		b.race()
		indented.faster(6, stock)
		indented.peakUnder(70 * megabyte)
		saved.peakUnder(70 * megabyte)
	})
	register("output/structured", "20 MB of structured rows", func(b *bench) {
		file := b.write("result.json", structuredRows(20*megabyte))
		callBig(b, file).as("json")
		indented := callBig(b, file, "--pretty").as("json, indented")
		stock := b.stock("-indent", "-call", "big", "trivial", "tools/call="+file).prints(lastWords)
		callBig(b, file, "--data").as("--data")
		callBig(b, file, "-o", "yaml").as("yaml")
		callBig(b, file, "-o", "text").as("text")
		callBig(b, file, "--jq", ".structuredContent.status").as("--jq, one field")
		callBig(b, file, "--jq", ".structuredContent.rows[] | select(.active) | .email").as("--jq, a filter").prints("user99@")
		callBig(b, file, "--jq", ".").as("--jq .")
		callBig(b, file, "--jq", ".structuredContent.rows", "-o", "table").as("--jq, table").prints("user99@")
		b.race()
		indented.faster(2, stock)
	})
	register("output/shapes", "20 MB of each awkward shape", func(b *bench) {
		for _, shape := range awkwardShapes {
			file := b.write(shape.name+".json", shape.result(20*megabyte))
			callBig(b, file).as(shape.name + ", json")
			callBig(b, file, "-o", "yaml").as(shape.name + ", yaml")
			callBig(b, file, "-o", "text").as(shape.name + ", text")
			callBig(b, file, "--jq", ".").as(shape.name + ", --jq .")
		}
		b.race()
	})
	register("output/tools", "5,000 tools", func(b *bench) {
		listTools(b).as("json")
		listTools(b, "--pretty").as("json, indented")
		listTools(b, "--brief").as("--brief")
		listTools(b, "--jq", ".[].name").as("--jq .[].name")
		b.race()
	})
}
