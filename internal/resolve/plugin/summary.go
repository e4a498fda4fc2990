package plugin

import (
	"slices"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/resolve/bundle"
	"mcpbus/internal/resolve/entry"
)

// Summary is what is printed of a plugin. It holds no option's value.
type Summary struct {
	ID              string          `json:"id"`
	Name            string          `json:"name"`
	Version         string          `json:"version,omitempty"`
	Description     string          `json:"description,omitempty"`
	Marketplace     string          `json:"marketplace"`
	Enabled         bool            `json:"enabled"`
	State           State           `json:"state"`
	Reason          string          `json:"reason,omitempty"`
	Root            string          `json:"root,omitempty"`
	DataDir         string          `json:"dataDir,omitempty"`
	Servers         []string        `json:"servers"`
	LanguageServers []string        `json:"languageServers"`
	Options         []entry.Option  `json:"options"`
	Bundles         []BundleSummary `json:"bundles,omitempty"`
	Warnings        []string        `json:"warnings"`
}

// BundleSummary is what is printed of a bundle.
type BundleSummary struct {
	Name          string           `json:"name"`
	Version       string           `json:"version"`
	Type          string           `json:"type,omitempty"`
	Path          string           `json:"path"`
	Dir           string           `json:"dir,omitempty"`
	Compatibility rawjson.Value    `json:"compatibility,omitzero"`
	Signature     bundle.Signature `json:"signature"`
	Signer        string           `json:"signer,omitempty"`
}

// Summary describes the plugin. With verify it checks the signatures of its bundles.
func (p *Plugin) Summary(verify bool) (Summary, error) {
	s := Summary{
		ID: p.ID, Name: p.Name, Version: p.Version, Description: p.Description, Marketplace: p.Marketplace,
		Enabled: p.State == Enabled, State: p.State, Reason: p.Reason, Root: p.Root, DataDir: p.DataDir, Options: p.Options(),
	}
	for _, server := range p.Servers {
		s.Servers = append(s.Servers, server.Name)
	}
	s.Servers = distinct(s.Servers, func(name string) string { return name })
	languageServers, problems := p.LanguageServers()
	for _, server := range languageServers {
		s.LanguageServers = append(s.LanguageServers, server.Name)
	}
	for _, problem := range slices.Concat(p.Problems, problems) {
		if text := problem.String(); text != p.Reason {
			s.Warnings = append(s.Warnings, text)
		}
	}
	for _, b := range p.Bundles {
		m := b.Manifest
		summary := BundleSummary{m.Name, m.Version, m.Type, b.Path, b.Dir, m.Document.Root().Get("compatibility").Raw(), b.Signature, ""}
		if verify {
			var err error
			if summary.Signature, summary.Signer, err = b.Verify(nil); err != nil {
				return s, err
			}
		}
		s.Bundles = append(s.Bundles, summary)
	}
	return s, nil
}
