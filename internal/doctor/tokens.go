package doctor

import (
	"fmt"
	"slices"
	"strings"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/format"
	"mcpbus/internal/resolve"
)

const (
	costlyList     = 20_000
	costliestShown = 5
)

// Tokens estimates what a server costs a model before any call.
type Tokens struct {
	Total        int          `json:"total"`
	Instructions int          `json:"instructions"`
	Tools        []ToolTokens `json:"tools"` // the largest first
}

// ToolTokens is the cost of one tool's name, description and inputSchema.
type ToolTokens struct {
	Name   string `json:"name"`
	Tokens int    `json:"tokens"`
}

func (e *exam) checkTokens(tools []tool) {
	instructions := format.Tokens(len(rawjson.Text(e.info.Instructions)))
	cost := &Tokens{Total: instructions, Instructions: instructions, Tools: make([]ToolTokens, len(tools))}
	for i, t := range tools {
		schema := rawjson.Get(t.value, "inputSchema").Clone()
		_ = schema.Compact() // it is valid, since its message was
		size := len(resolve.QualifiedName(e.Target.Name(), t.name)) + len(rawjson.GetString(t.value, "description")) + len(schema)
		cost.Tools[i] = ToolTokens{t.label, format.Tokens(size)}
		cost.Total += cost.Tools[i].Tokens
	}
	slices.SortStableFunc(cost.Tools, func(a, b ToolTokens) int { return b.Tokens - a.Tokens })
	check := e.pass(toolsTokens, "the list costs a model about %d", cost.Total)
	check.Tokens = cost
	if instructions > 0 {
		check.Message += fmt.Sprintf(", with %d for the instructions", instructions)
	}
	var largest []string
	for _, t := range cost.Tools[:min(len(tools), costliestShown)] {
		largest = append(largest, fmt.Sprintf("%s %d", t.Name, t.Tokens))
	}
	if largest != nil {
		check.detail("largest: " + strings.Join(largest, ", "))
	}
	if cost.Total > costlyList {
		check.fix("shorten the largest, or deny the tools that you don't need in permissions.deny").Status = Warn
	}
}
