package catalog

import (
	"io"
	"strings"

	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/arguments"
)

// Briefs sums up an array of labelled tools in few tokens.
func Briefs(tools rawjson.Value) rawjson.Value {
	var briefs []rawjson.Value
	for tool := range rawjson.Elements(tools) {
		members := rawjson.Pick(tool, "qualifiedName", "inputSchema", "description", "denied", "ask")
		briefs = append(briefs, rawjson.Object(
			rawjson.Field{Name: "qualifiedName", Value: members[0]},
			rawjson.Field{Name: "signature", Value: rawjson.Quote(arguments.Signature(members[1]))},
			rawjson.Field{Name: "description", Value: rawjson.Quote(FirstSentence(rawjson.String(members[2])))},
			rawjson.Field{Name: "denied", Value: members[3]},
			rawjson.Field{Name: "ask", Value: members[4]}))
	}
	return rawjson.Array(briefs)
}

// FirstSentence returns the first sentence of a description, on one line.
func FirstSentence(description string) string {
	paragraph, _, _ := strings.Cut(strings.TrimSpace(strings.ReplaceAll(description, "\r", "")), "\n\n")
	sentence := make([]string, 0, 32)
	for word := range strings.FieldsSeq(paragraph) {
		if before, _, ends := strings.Cut(word, "。"); ends {
			return strings.Join(append(sentence, before+"。"), " ")
		}
		sentence = append(sentence, word)
		abbreviation := strings.HasSuffix(word, "e.g.") || strings.HasSuffix(word, "i.e.")
		if strings.ContainsAny(word[len(word)-1:], ".!?") && !abbreviation {
			break
		}
	}
	return strings.Join(sentence, " ")
}

// WriteTool writes a labelled tool for people.
func WriteTool(w io.Writer, tool rawjson.Value) error {
	schema := rawjson.Get(tool, "inputSchema")
	paragraphs := []string{rawjson.GetString(tool, "name") + arguments.Signature(schema)}
	if description := strings.TrimSpace(rawjson.GetString(tool, "description")); description != "" {
		paragraphs = append(paragraphs, description)
	}
	paragraphs = appendFields(paragraphs, "Arguments:", schema)
	paragraphs = appendFields(paragraphs, "Result, as --data prints it:", rawjson.Get(tool, "outputSchema"))
	for _, mark := range [...]string{"denied", "ask"} {
		if rule := rawjson.GetString(tool, mark); rule != "" {
			paragraphs = append(paragraphs, mark+": "+rule)
		}
	}
	_, err := io.WriteString(w, strings.Join(paragraphs, "\n\n")+"\n")
	return err
}

// appendFields adds a paragraph with a line for each member that the schema declares, if there is any.
func appendFields(paragraphs []string, heading string, schema rawjson.Value) []string {
	fields, whole := arguments.Fields(schema)
	if len(fields) == 0 {
		return paragraphs
	}
	lines := []string{heading}
	for _, field := range fields {
		line := field.Key + "?: " + field.Type
		if field.Required {
			line = field.Key + ": " + field.Type
		}
		if field.Default != nil {
			line += " (default " + string(field.Default) + ")"
		}
		if field.Description != "" {
			line += " - " + field.Description
		}
		lines = append(lines, "  "+phrase.OneLine(line))
	}
	if !whole {
		lines = append(lines, "  … -o json has the rest")
	}
	return append(paragraphs, strings.Join(lines, "\n"))
}

// SampleArguments returns a KEY=VALUE word for each argument that a call must give, with a placeholder as its value.
func SampleArguments(schema rawjson.Value) (words []string) {
	fields, _ := arguments.Fields(schema)
	holder, optional := "", ""
	for _, field := range fields {
		if optional != "" && strings.HasPrefix(field.Key, optional) {
			continue
		}
		if !field.Required || field.Default != nil {
			optional = field.Key + "."
			continue
		}
		if holder != "" && strings.HasPrefix(field.Key, holder) {
			words = words[:len(words)-1] // an object is given by way of its members
		}
		holder = field.Key + "."
		if strings.HasPrefix(field.Type, "object") {
			words = append(words, field.Key+":={}")
		} else {
			words = append(words, field.Key+"="+strings.ToUpper(field.Key[strings.LastIndex(field.Key, ".")+1:]))
		}
	}
	return words
}
