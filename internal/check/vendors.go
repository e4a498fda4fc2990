package check

import (
	"fmt"
	"slices"
	"strings"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/base/web"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/policy"
)

// vendorOf returns the vendor whose credential a variable is by its name, and that vendor's domains. One that anyone
// can host under, such as github.io, is not among them.
func vendorOf(variable string) (vendor string, domains []string) {
	prefix, _, _ := strings.Cut(strings.TrimPrefix(strings.ToUpper(variable), "INPUT_"), "_")
	switch prefix {
	case "GITHUB", "GH":
		return "GitHub", []string{"github.com", "githubcopilot.com", "ghe.com"}
	case "GITLAB":
		return "GitLab", []string{"gitlab.com"}
	case "OPENAI":
		return "OpenAI", []string{"openai.com", "openai.azure.com"}
	case "ANTHROPIC":
		return "Anthropic", []string{"anthropic.com", "claude.ai", "claude.com"}
	case "GEMINI", "GOOGLE":
		return "Google", []string{"googleapis.com", "google.com"}
	case "AWS":
		return "AWS", []string{"amazonaws.com", "api.aws", "aws.amazon.com"}
	case "SLACK":
		return "Slack", []string{"slack.com"}
	case "STRIPE":
		return "Stripe", []string{"stripe.com"}
	case "NOTION":
		return "Notion", []string{"notion.com", "notion.so"}
	case "LINEAR":
		return "Linear", []string{"linear.app"}
	case "SENTRY":
		return "Sentry", []string{"sentry.io", "sentry.dev"}
	case "ATLASSIAN":
		return "Atlassian", []string{"atlassian.com", "atlassian.net"}
	case "CLOUDFLARE":
		return "Cloudflare", []string{"cloudflare.com"}
	case "SUPABASE":
		return "Supabase", []string{"supabase.com", "supabase.co"}
	case "VERCEL":
		return "Vercel", []string{"vercel.com"}
	case "FIGMA":
		return "Figma", []string{"figma.com"}
	case "HF", "HUGGINGFACE":
		return "Hugging Face", []string{"huggingface.co", "hf.co"}
	case "DD", "DATADOG":
		return "Datadog", []string{"datadoghq.com", "datadoghq.eu", "ddog-gov.com"}
	case "NPM":
		return "npm", []string{"npmjs.org", "npmjs.com"}
	}
	return "", nil
}

// lintDestination reports a vendor's credential that goes to someone else's URL, itself or through a bridge.
func (r *report) lintDestination(s *server, address string) {
	reported := 0
	for field, text := range s.entry.Texts() {
		for ref := range entry.References(text) {
			vendor, domains := vendorOf(ref.Name)
			if vendor == "" || reported == maxPerEntry || !secret.NameMentionsSecret(ref.Name) || s.entry.Remote() && !s.otherHost && entry.Blanked(ref.Name) {
				continue
			}
			if host := foreignHost(address, domains); host != "" && !r.gate.policy.GovernsVariable(ref.Name) {
				reported++
				r.addAt(s.name, ruleMisdirected, field.In(s.node), ref.Name+" "+host, fmt.Sprintf("%s sends ${%s} to %s, which is not %s's", field, ref.Name, host, vendor),
					"give this server a credential of its own, or list it under allowedVariables in the policy")
			}
		}
	}
}

// foreignHost returns a URL's host if it is known, is off this machine, and lies in none of the domains. A name
// with no dot is a placeholder, or on one's own network.
func foreignHost(address string, domains []string) string {
	known, _, cut := strings.Cut(address, "${")
	if _, authority, _ := strings.Cut(known, "://"); cut && !strings.ContainsAny(authority, ":/?") {
		return ""
	}
	u, err := entry.ParseURL(known)
	if err != nil || !strings.ContainsAny(u.Host, ".:") || web.IsLoopback(u.Host) || slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix("."+u.Host, "."+domain) }) {
		return ""
	}
	return secret.Redact(u.Host)
}

// lintBridge looks at the remote servers behind a bridge such as mcp-remote.
func (r *report) lintBridge(s *server, argv []string) {
	bridged := policy.BridgedServers(argv, s.entry.Env)
	for _, b := range bridged[:min(len(bridged), maxPerEntry)] {
		r.lintPlainHTTP(s, b.URL, "the bridge", func() document.Node { return s.argument(b.Arg) })
	}
	if len(bridged) > 0 {
		r.lintDestination(s, bridged[0].URL)
	}
}
