package fault

// The codes that one package gives and another tests for.
const (
	CodeBadBundle      = "bad_bundle"
	CodeBadReply       = "bad_reply"
	CodeConnectTimeout = "connect_timeout"
	CodeConnectionLost = "connection_lost"
	CodeFailed         = "failed" // of an error that had no code
	CodeHTTPError      = "http_error"
	CodeLoginRejected  = "login_rejected"
	CodeRedirected     = "redirected"
	CodeRPCError       = "rpc_error"
	CodeServerExited   = "server_exited"
	CodeSessionExpired = "session_expired"
	CodeTimeout        = "timeout"
	CodeUnknownServer  = "unknown_server"
	CodeUnknownTool    = "unknown_tool"
)
