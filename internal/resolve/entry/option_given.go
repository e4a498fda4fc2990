package entry

import (
	"math"
	"strconv"
	"strings"

	"mcpbus/internal/base/fault"
)

// GivenOption is a value from the command line.
type GivenOption struct {
	Key     string `json:"key"`
	Value   string `json:"value,omitempty"`
	FromEnv string `json:"fromEnv,omitempty"` // the variable that held OptionValue, which is then a secret
}

// ParseGivenOptions reads the words of --set and --set-env.
func ParseGivenOptions(set, setEnv []string, lookup func(string) (string, bool)) ([]GivenOption, error) {
	var all []GivenOption
	for _, word := range set {
		key, value, ok := strings.Cut(word, "=")
		if !ok || key == "" {
			return nil, fault.New(fault.Usage, "bad_option", "--set takes KEY=VALUE")
		}
		all = append(all, GivenOption{Key: key, Value: value})
	}
	for _, word := range setEnv {
		key, variable, _ := strings.Cut(word, "=")
		if key == "" || variable == "" {
			return nil, fault.New(fault.Usage, "bad_option", "--set-env takes KEY=VAR, where VAR is the name of a variable")
		}
		given, err := GivenOption{Key: key, FromEnv: variable}.Read(lookup)
		if err != nil {
			return nil, err
		}
		all = append(all, given)
	}
	return all, nil
}

// Read returns g with the value that its variable has now.
func (g GivenOption) Read(lookup func(string) (string, bool)) (GivenOption, error) {
	if g.FromEnv == "" {
		return g, nil
	}
	value, ok := lookup(g.FromEnv)
	if !ok {
		// The name is not echoed: a common slip is to write $VAR, which puts the secret in its place.
		return g, fault.New(fault.Usage, "bad_option", "the variable that --set-env names for option %q is not set", g.Key).
			WithHint("export it for every stage of the pipeline, and write its name without a $")
	}
	g.Value = value
	return g, nil
}

// Pick returns the value given for d: every one if d takes a list, else the last.
func (d Option) Pick(given []GivenOption) (v OptionValue, ok bool) {
	v = OptionValue{List: d.Multiple, Secret: d.Sensitive}
	for _, g := range given {
		if g.Key != d.Key {
			continue
		}
		if !d.Multiple {
			v.Items = nil
		}
		v.Items = append(v.Items, g.Value)
		v.Secret = v.Secret || g.FromEnv != ""
	}
	return v, len(v.Items) > 0
}

// Accept returns an error if a value given on the command line is not of d's type or within its bounds.
func (d Option) Accept(text string) error {
	refuse := func(want string) error {
		return fault.New(fault.Usage, "bad_option", "option %q takes %s", d.Key, want).
			WithHint("'mcpbus plugin list' shows each option's type")
	}
	switch d.Type {
	case "boolean":
		if text != "true" && text != "false" {
			return refuse("true or false")
		}
	case "number":
		number, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			return refuse("a number")
		}
		if least, err := strconv.ParseFloat(string(d.Min), 64); err == nil && number < least {
			return refuse("a number of at least " + string(d.Min))
		}
		if most, err := strconv.ParseFloat(string(d.Max), 64); err == nil && number > most {
			return refuse("a number of at most " + string(d.Max))
		}
	}
	return nil
}
