package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcpbus/internal/base/glob"
	"mcpbus/internal/resolve/launcher"
)

// packagePattern is a parsed serverPackage: [npm:|pypi:|image:]NAME[@VERSION], with * in either part.
type packagePattern struct {
	names   map[launcher.Registry]glob.Pattern // one, unless the name could be in several registries
	version glob.Pattern                       // nil for any
	series  glob.Pattern                       // the releases that a version such as 1.x stands for, or npm's 1 and 1.2
}

func parsePackagePattern(text string) (p packagePattern, flaw string) {
	registries := []launcher.Registry{launcher.NPM, launcher.PyPI, launcher.Image}
	prefix, rest, prefixed := strings.Cut(text, ":")
	prefix = strings.ToLower(prefix)
	if !prefixed {
		prefix = ""
	}
	switch {
	case prefix == "npm", prefix == "pypi", prefix == "image":
		registries, text = []launcher.Registry{launcher.Registry(prefix)}, rest
	case prefix == "oci", prefix == "docker":
		registries, text = registries[2:], rest
	// Each would be read as an image and its tag, and so match nothing.
	case slices.Contains([]string{"npx", "pnpm", "yarn", "bunx", "pip", "pipx", "uv", "uvx", "pkg"}, prefix):
		return p, fmt.Sprintf("%s: is not a registry, as npm:, pypi: and image: are", prefix)
	case strings.HasPrefix(text, "@"):
		registries = registries[:1]
	case strings.Contains(text, "=="):
		registries = registries[1:2]
	case strings.ContainsAny(text, "/:"):
		registries = registries[2:]
	}

	name, version, versioned := strings.Cut(text, "==")
	if at := strings.LastIndexByte(text, '@'); at > 0 {
		name, version, versioned = text[:at], text[at+1:], true
	}
	if at := strings.LastIndexByte(name, ':'); at > strings.LastIndexByte(name, '/') && registries[0] == launcher.Image {
		if !versioned {
			version, versioned = name[at+1:], true
		}
		name = name[:at]
	}
	const plain = "abcdefghijklmnopqrstuvwxyz0123456789*._-"
	nameExtras := map[launcher.Registry]string{launcher.NPM: "@/~", launcher.Image: "/:"}[registries[0]]
	switch {
	case name == "" || strings.Trim(strings.ToLower(name), plain+nameExtras) != "":
		return p, "serverPackage is not a name such as npm:@scope/name@1.*, pypi:name or image:ghcr.io/owner/name"
	case versioned && (version == "" || strings.Trim(strings.ToLower(version), plain+"+!:") != ""):
		return p, "the version in serverPackage is not a glob such as 1.2.*"
	case versioned && version != "*":
		p.version, p.series = glob.New(version), seriesOf(version)
	}
	p.names = map[launcher.Registry]glob.Pattern{}
	for _, registry := range registries {
		p.names[registry] = glob.New(launcher.CanonicalName(registry, name))
		if name == "*" {
			p.names[registry] = glob.New(name)
		}
	}
	return p, ""
}

func seriesOf(version string) glob.Pattern {
	numbers := strings.TrimSuffix(strings.TrimSuffix(version, ".x"), ".x")
	if strings.Trim(numbers, "0123456789.") != "" || strings.Count(numbers, ".") > 1 {
		return nil
	}
	return glob.New(numbers + ".*")
}

// inSeries reports whether the package is one release of the rule's series. A tag is only ever itself, and
// on PyPI 1.2 is one release.
func (p *packagePattern) inSeries(pkg launcher.Package) bool {
	return p.series != nil && pkg.Exact && p.series.Matches(pkg.Version) &&
		(pkg.Registry == launcher.NPM || pkg.Registry == launcher.PyPI && strings.HasSuffix(p.version.String(), "x"))
}

func (p *packagePattern) namesPackage(pkg launcher.Package) bool {
	name, ok := p.names[pkg.Registry]
	return ok && name.Matches(pkg.Name)
}

// allows needs one release within the glob, or the very tag that the rule names.
func (p *packagePattern) allows(pkg launcher.Package) bool {
	return p.namesPackage(pkg) && (p.version == nil || p.inSeries(pkg) || p.version.Matches(pkg.Version) && (pkg.Exact || !p.version.HasWildcard()))
}

// denies takes a range or a tag to be the denied version, since it may be. So too a digest under a rule
// for tags, and the reverse.
func (p *packagePattern) denies(pkg launcher.Package) bool {
	return p.namesPackage(pkg) && (p.version == nil || !pkg.Exact || p.version.Matches(pkg.Version) || p.inSeries(pkg) ||
		strings.Contains(pkg.Version, ":") != strings.Contains(p.version.String(), ":"))
}

// launched returns the one package that a server runs, or why that can't be told.
func launched(argv []string, env map[string]string) (pkg launcher.Package, doubt string) {
	l, ok := launcher.Parse(argv)
	if !ok {
		return pkg, "the command is not a package launcher"
	}
	if l.Doubt != "" {
		return pkg, l.Doubt
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if launcher.Redirects(name) || launcher.LoadsCode(name, env[name]) {
			return pkg, fmt.Sprintf("the variable %s could change what %s runs", name, l.Program)
		}
	}
	pkg = l.Packages[0]
	if pkg.Registry != launcher.Image && startsCommand(pkg, argv[min(pkg.Arg+1, len(argv)):]) {
		return launcher.Package{}, pkg.Name + " starts a command of its own, which could be any program"
	}
	return pkg, ""
}
