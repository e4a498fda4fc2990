package plugin

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"

	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/entry"
)

// Dependency is another plugin that one needs, and that the host installs with it.
type Dependency struct {
	Name, Marketplace string // without a marketplace, it is in that of the plugin that needs it
	Written           document.Node
	versions          string
}

// Dependencies returns those of a manifest, or of a catalog's entry.
func Dependencies(manifest document.Node) (all []Dependency) {
	for _, element := range manifest.Get("dependencies").Elements() {
		all = append(all, readDependency(element))
	}
	return all
}

func readDependency(value document.Node) Dependency {
	if value.Kind() == document.String {
		name, marketplace, _ := strings.Cut(value.Text(), "@")
		return Dependency{Name: name, Marketplace: marketplace, Written: value}
	}
	return Dependency{value.Get("name").Text(), value.Get("marketplace").Text(), value, value.Get("version").Text()}
}

// voidUnmet voids each plugin whose dependency is not loaded, and then those that needed it in turn.
func voidUnmet(all []*Plugin) {
	byName := map[string][]*Plugin{}
	dependents := map[string][]*Plugin{}
	var queue []*Plugin
	for _, p := range all {
		byName[p.listedAs] = append(byName[p.listedAs], p)
		for _, d := range p.Dependencies {
			dependents[d.Name] = append(dependents[d.Name], p)
		}
		if len(p.Dependencies) > 0 {
			queue = append(queue, p)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		p := queue[0]
		for _, d := range p.Dependencies {
			if why := d.unmet(p, byName[d.Name]); why != "" && p.State == Enabled {
				p.void(entry.Problem{Rule: RuleDependency, Position: d.Written.Position(), Subject: d.Name, Message: why, Fix: "install and enable that plugin"})
				queue = append(queue, dependents[p.listedAs]...)
			}
		}
	}
}

func (d Dependency) unmet(of *Plugin, namesakes []*Plugin) string {
	marketplace := d.Marketplace
	if marketplace == "" && of.Marketplace != inline && of.Marketplace != skillsFolder {
		marketplace = of.Marketplace
	}
	why := fmt.Sprintf("it depends on the plugin %q, which is not installed and enabled", d.Name)
	for _, p := range namesakes {
		if p.State != Enabled || cmp.Or(marketplace, p.Marketplace) != p.Marketplace && p.Marketplace != inline {
			continue
		}
		if satisfies(p.Version, d.versions) {
			return ""
		}
		why = fmt.Sprintf("it depends on the plugin %q at version %s, and %s is installed", d.Name, d.versions, p.Version)
	}
	return why
}

// satisfies reports whether a version is in an npm range. A version that isn't semantic, such as a
// commit, can't be judged and passes. The range libraries compile their patterns as the program starts.
func satisfies(version, ranges string) bool {
	version = "v" + strings.TrimPrefix(version, "v")
	if ranges == "" || !semver.IsValid(version) {
		return true
	}
	release := strings.TrimSuffix(semver.Canonical(version), semver.Prerelease(version))
	for alternative := range strings.SplitSeq(ranges, "||") {
		if from, to, ok := strings.Cut(alternative, " - "); ok {
			alternative = ">=" + from + " <=" + to
		}
		// A pre-release counts only where the range names one of the same release.
		met := semver.Prerelease(version) == "" || strings.Contains(alternative, release[1:]+"-")
		operator := ""
		for word := range strings.FieldsSeq(alternative) {
			bound := strings.TrimLeft(word, "<>=~^")
			operator += word[:len(word)-len(bound)]
			if bound != "" {
				met, operator = met && compares(version, operator, bound), ""
			}
		}
		if met {
			return true
		}
	}
	return false
}

func compares(version, operator, bound string) bool {
	bound, prerelease, _ := strings.Cut(strings.TrimPrefix(bound, "v"), "-")
	var numbers [3]int
	count := 0 // of the numbers given before any wildcard
	for part := range strings.SplitSeq(bound, ".") {
		number, err := strconv.Atoi(part)
		if err != nil || count == len(numbers) {
			break
		}
		numbers[count] = number
		count++
	}
	if count == 0 {
		return bound == "*" || bound == "x" || bound == "X"
	}
	spell := func(n [3]int) string { return fmt.Sprintf("v%d.%d.%d", n[0], n[1], n[2]) }
	order := semver.Compare(version, strings.TrimSuffix(spell(numbers)+"-"+prerelease, "-"))
	// within reports whether the version is below the bound raised by one at that place.
	within := func(place int) bool {
		var next [3]int
		copy(next[:], numbers[:place+1])
		next[place]++
		return semver.Compare(version, spell(next)+"-0") < 0
	}
	atMost := order <= 0 || count < 3 && within(count-1)
	switch operator {
	case ">=":
		return order >= 0
	case "<":
		return order < 0
	case ">":
		return !atMost
	case "<=":
		return atMost
	case "~":
		return order >= 0 && within(min(count-1, 1))
	case "^":
		place := 0
		for place < count-1 && numbers[place] == 0 {
			place++
		}
		return order >= 0 && within(place)
	}
	return order >= 0 && atMost
}
