package catalog

import (
	"slices"
	"strings"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/arguments"
)

// PromptSignature spells the arguments that a prompt declares, with ? after those that are optional.
func PromptSignature(declared rawjson.Value) string {
	var names []string
	for argument := range rawjson.Elements(declared) {
		name := rawjson.GetString(argument, "name")
		if !rawjson.IsTrue(rawjson.Get(argument, "required")) {
			name += "?"
		}
		names = append(names, name)
	}
	return "(" + strings.Join(names, ", ") + ")"
}

// CheckPromptKeys refuses a typed key that a listed prompt doesn't declare, if it declares any. The server would ignore it.
func CheckPromptKeys(parsed *arguments.Parsed, name string, prompts []rawjson.Value) error {
	for _, prompt := range prompts {
		if rawjson.GetString(prompt, "name") != name {
			continue
		}
		var names []string
		declared := rawjson.Get(prompt, "arguments")
		for argument := range rawjson.Elements(declared) {
			names = append(names, rawjson.GetString(argument, "name"))
		}
		if refusal := parsed.CheckNames(names); refusal != nil && names != nil {
			return refusal.AppendHint("it takes " + name + PromptSignature(declared) + "; --args sends any member")
		}
	}
	return nil
}

// ExplainPromptRefusal adds what the server's list tells: the name that was meant, or the prompt's arguments.
func ExplainPromptRefusal(refusal *fault.Error, name string, prompts []rawjson.Value) error {
	names := make([]string, len(prompts))
	for i, prompt := range prompts {
		names[i] = rawjson.GetString(prompt, "name")
	}
	if i := slices.Index(names, name); i >= 0 {
		return refusal.WithHint("it takes %s%s", name, PromptSignature(rawjson.Get(prompts[i], "arguments")))
	}
	return refusal.WithHint("'mcpbus prompt list' shows its prompts").Suggest(name, names)
}
