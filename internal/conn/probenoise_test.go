package conn

import "testing"

func TestOnlyTheComplaintAboutTheProbeIsLeftOut(t *testing.T) {
	const (
		before = "no API_KEY is set\n"
		after  = "                    INFO     Processing request of type\n                             CallToolRequest\n" +
			"Traceback (most recent call last):\n  File \"s.py\", line 3\nKeyError: 'API_KEY'"
	)
	for name, complaint := range map[string]string{
		"none":     "",
		"one line": "unknown method server/discover\r\n",
		"logging": "WARNING:root:Failed to validate request: 31 validation errors for ClientRequest\n" +
			"PingRequest.method\n  Input should be 'ping' [input_value='server/discover']\n    For further information visit\n" +
			"CallToolRequest.params.name\n  Field required\n",
		"rich": "[01/02/27 17:32:13] WARNING  Failed to validate request: 31\n" +
			"                             input_value='server/discover',\n                               Field required\n",
	} {
		if got := WithoutProbeNoise(before + complaint + after); got != before+after {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
