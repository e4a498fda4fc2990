package wire

// The methods of MCP that more than one package sends or looks for.
const (
	MethodInitialize = "initialize"
	MethodDiscover   = "server/discover"
	MethodListen     = "subscriptions/listen"
	MethodCallTool   = "tools/call"
	MethodCancelled  = "notifications/cancelled"
	MethodProgress   = "notifications/progress"
	MethodLog        = "notifications/message"
	MethodUpdated    = "notifications/resources/updated"
)
