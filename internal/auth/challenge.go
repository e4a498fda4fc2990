package auth

import (
	"net/http"
	"strings"
)

// challenge is what the Bearer part of a WWW-Authenticate header says (RFC 6750).
type challenge struct {
	ResourceMetadata string
	Scopes           []string
	Error            string
	Description      string
}

// isRefusal reports whether the reply asks for a login, or for one with more scopes.
func (r reply) isRefusal() bool {
	return r.status == http.StatusUnauthorized || r.status == http.StatusForbidden && r.wantsScope()
}

func (r reply) wantsScope() bool { return r.challenge().Error == "insufficient_scope" }

// challenge returns the Bearer challenge, which is empty if there is none.
func (r reply) challenge() challenge {
	params := bearerParams(strings.Join(r.header.Values("WWW-Authenticate"), ","))
	return challenge{
		ResourceMetadata: params["resource_metadata"],
		Scopes:           strings.Fields(params["scope"]),
		Error:            params["error"],
		Description:      params["error_description"],
	}
}

// bearerParams picks the Bearer scheme's parameters out of a list of challenges (RFC 9110, section 11.6.1).
// Like the servers that write them, it does without quotes around a URL or commas between parameters.
func bearerParams(header string) map[string]string {
	params := map[string]string{}
	inBearer := false
	for {
		header = strings.TrimLeft(header, " \t,")
		if header == "" {
			return params
		}
		var word, value string
		word, header = cutAny(header, " \t,=")
		rest, isParam := strings.CutPrefix(strings.TrimLeft(header, " \t"), "=")
		if !isParam {
			inBearer = strings.EqualFold(word, "Bearer")
			continue
		}
		value, header = cutValue(strings.TrimLeft(rest, " \t"))
		if name := strings.ToLower(word); inBearer && params[name] == "" {
			params[name] = value
		}
	}
}

func cutAny(text, delimiters string) (before, rest string) {
	if at := strings.IndexAny(text, delimiters); at >= 0 {
		return text[:at], text[at:]
	}
	return text, ""
}

// cutValue splits a quoted string or a bare word off the front of text.
func cutValue(text string) (value, rest string) {
	if !strings.HasPrefix(text, `"`) {
		return cutAny(text, " \t,")
	}
	var unquoted strings.Builder
	for i := 1; i < len(text); i++ {
		if text[i] == '"' {
			return unquoted.String(), text[i+1:]
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		unquoted.WriteByte(text[i])
	}
	return unquoted.String(), ""
}
