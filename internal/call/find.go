package call

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/conn"
	"mcpbus/internal/lock"
	"mcpbus/internal/resolve"
)

// Find returns a tool that may be called. A denied one starts no server.
func (c *Caller) Find(ctx context.Context, name string) (*Tool, error) {
	if err := cmp.Or(c.Permit(name), c.Admit()); err != nil {
		return nil, err
	}
	tool, err := c.Lookup(ctx, name)
	if c.options.NoValidate && (fault.HasCode(err, fault.CodeUnknownTool) || conn.RPCCode(err) != 0) {
		tool, err = NewTool(name, nil), nil
	}
	if err != nil {
		return nil, err
	}
	return tool, cmp.Or(c.CheckLock("tool", tool.Name, tool.Definition), c.Permit(tool.Name))
}

// Lookup returns the listed tool with that name, or else the only one whose qualified name spells it so.
// It asks for the list at first use, and again when a name is missing. It checks no rule.
func (c *Caller) Lookup(ctx context.Context, name string) (*Tool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// A server that was started again may no longer match the lock.
	if c.options.Lock != nil {
		connection, err := c.session.Connection(ctx)
		if err != nil {
			return nil, fault.From(err).WithOutcome(fault.NotSent)
		}
		if connection != c.listedOn {
			c.listedOn, c.definitions, c.tools = connection, nil, nil
		}
	}
	if tool := c.known(name); tool != nil {
		return tool, nil
	}
	listed, err := c.session.List(ctx, conn.Tools)
	if err != nil {
		return nil, fault.From(err).WithOutcome(fault.NotSent)
	}
	if c.options.OnList != nil {
		c.options.OnList(listed)
	}
	c.definitions, c.tools = make(map[string]rawjson.Value, len(listed)), map[string]*Tool{}
	for _, definition := range slices.Backward(listed) { // of two with one name, the first counts
		c.definitions[rawjson.GetString(definition, "name")] = definition
	}
	if tool := c.known(name); tool != nil {
		return tool, nil
	}
	return nil, fault.New(fault.Usage, fault.CodeUnknownTool, "has no tool %q", name).About(c.session.Target().Name()).WithOutcome(fault.NotSent).
		WithHint("'mcpbus tools list --brief' shows its tools").Suggest(name, slices.Sorted(maps.Keys(c.definitions)))
}

func (c *Caller) known(name string) *Tool {
	if tool := c.tools[name]; tool != nil {
		return tool
	}
	matches := []string{name}
	if c.definitions[name] == nil {
		matches = slices.DeleteFunc(slices.Collect(maps.Keys(c.definitions)), func(listed string) bool {
			return resolve.QualifiedName("", listed) != "mcp____"+name
		})
	}
	if len(matches) != 1 {
		return nil
	}
	c.tools[name] = NewTool(matches[0], c.definitions[matches[0]])
	return c.tools[name]
}

// Permit refuses a tool that a permissions.deny rule covers.
func (c *Caller) Permit(tool string) error {
	target := c.Rules()
	rule := target.ToolDenial(tool)
	if rule == "" {
		return nil
	}
	failure := fault.New(fault.Blocked, "tool_denied", "tool %q of server %q is denied: %s", tool, target.Name(), rule).
		WithHint("remove that rule, or ask whoever manages its file")
	failure.Server, failure.Outcome = target.Name(), fault.NotSent
	return failure
}

// Rules returns the target whose permission rules hold.
func (c *Caller) Rules() *resolve.Target { return c.rules.Load() }

// SetRules goes by a new reading of the same server from now on, and returns the one before.
func (c *Caller) SetRules(target *resolve.Target) *resolve.Target { return c.rules.Swap(target) }

// Admit refuses a server that the lock lacks, which needs no connection to tell.
func (c *Caller) Admit() error { return c.notLocked }

// CheckLock refuses an item of a kind such as "tool", given as the server lists it, unless it is just as the lock has it.
func (c *Caller) CheckLock(kind, name string, listed rawjson.Value) error {
	if c.guard == nil {
		return c.notLocked
	}
	return c.guard.Check(kind, name, listed, func() lock.Machine { return lock.MachineOf(c.session) })
}
