package hosts

import (
	"net/url"
	"strings"
)

// Socket reads one of VS Code's URLs of the form unix:///PATH#/ROUTE. It returns "" for any other.
func Socket(address string) (path, route string) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "unix" || u.Host != "" {
		return "", ""
	}
	return u.Path, "/" + strings.TrimPrefix(u.EscapedFragment(), "/")
}

// isPipe reports whether a URL names one of Windows's pipes.
func isPipe(address string) bool { return strings.HasPrefix(address, "pipe:///") }

func isLocalURL(address string) bool {
	path, _ := Socket(address)
	return path != "" || isPipe(address)
}
