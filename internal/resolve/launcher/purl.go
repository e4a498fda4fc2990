package launcher

import (
	"net/url"
	"slices"
	"strings"
)

// PackageURL returns the purl of the package that argv runs, or "" if that can't be told. It has a version
// only where the command names one release, or an image's tag.
func PackageURL(argv []string) string {
	l, ok := Parse(argv)
	at := slices.IndexFunc(l.Packages, func(p Package) bool { return !slices.Contains(l.added, p.Arg) })
	if !ok || l.Guessed || at < 0 || l.Packages[at].Name == "" {
		return ""
	}
	p := l.Packages[at]
	kind, name, version, qualifiers := string(p.Registry), p.Name, "", ""
	if p.Exact || p.Registry == Image && p.Version != "" {
		version = "@" + strings.ReplaceAll(url.QueryEscape(p.Version), "%3A", ":")
	}
	if p.Registry == Image {
		var host string
		host, name, _ = strings.Cut(name, "/")
		kind = "docker"
		if host != "docker.io" {
			qualifiers = "?repository_url=" + host
		}
	}
	return "pkg:" + kind + "/" + strings.Replace(name, "@", "%40", 1) + version + qualifiers
}
