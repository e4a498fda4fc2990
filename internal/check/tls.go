package check

import (
	"slices"
	"strings"

	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/entry"
)

// position finds a place only when a finding needs it.
type position func() document.Position

func (r *report) tlsOff(server string, at position, setting string) {
	r.add(server, entry.Problem{Rule: ruleTLSOff, Position: at(), Subject: setting,
		Message: setting + " switches off the check of TLS certificates, so anyone on the way can pose as the other side",
		Fix:     "remove it, and trust your own authority's certificate, as with NODE_EXTRA_CA_CERTS or SSL_CERT_FILE"})
}

func isOff(value string) bool {
	return slices.Contains([]string{"0", "false", "no", "off"}, strings.ToLower(value))
}

func isOn(value string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(value))
}

// disablesTLS reports whether a variable, or a flag, with that value keeps certificates from being checked.
func disablesTLS(name, value string) bool {
	on := isOn(value)
	if !on && !isOff(value) {
		return false
	}
	name = "_" + strings.ToUpper(strings.ReplaceAll(strings.TrimLeft(name, "-"), "-", "_"))
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
	}
	switch {
	case has("_INSECURE_SKIP"), name == "_INSECURE", has("_IGNORE_HTTPS_ERRORS"):
		return on
	case has("_REJECT_UNAUTHORIZED", "_STRICT_SSL"):
		return !on
	case !has("_TLS", "_SSL", "HTTPS", "_CERT"):
		return false
	case has("_INSECURE"), has("_SKIP", "_NO_", "_DISABLE", "_IGNORE") && has("VERIF", "VALIDAT", "CHECK", "ERRORS"):
		return on
	}
	return has("VERIF", "VALIDAT", "CHECK") && !on
}

// skipsTLS is disablesTLS for a flag, whose value is joined to it, is the first of the words after it, or is left out.
func skipsTLS(flag, value string, joined bool, after []word) bool {
	switch {
	case !strings.HasPrefix(flag, "--"):
		return false
	case flag == "--allow-insecure-host", flag == "--trusted-host":
		return true
	case joined:
	case len(after) > 0 && (isOn(after[0].text) || isOff(after[0].text)):
		value = after[0].text
	default:
		value = "true"
	}
	return disablesTLS(flag, value)
}
