package finding

import (
	"bytes"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/version"
)

type sarifLog struct {
	Schema  string      `json:"$schema"`
	Version string      `json:"version"`
	Runs    [1]sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name    string      `json:"name"`
			Version string      `json:"version"`
			Rules   []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	ColumnKind string        `json:"columnKind"`
	Results    []sarifResult `json:"results"`
}

type sarifRule struct {
	ID            string    `json:"id"`
	Summary       sarifText `json:"shortDescription"`
	Configuration struct {
		Level Severity `json:"level"`
	} `json:"defaultConfiguration"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifResult struct {
	RuleID        string             `json:"ruleId,omitempty"`
	Level         Severity           `json:"level"`
	Message       sarifText          `json:"message"`
	Locations     [1]sarifLocation   `json:"locations"`
	BaselineState string             `json:"baselineState,omitempty"`
	Suppressions  []sarifSuppression `json:"suppressions,omitzero"`
}

type sarifSuppression struct {
	Kind          string `json:"kind"`
	Justification string `json:"justification"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			Line   int `json:"startLine"`
			Column int `json:"startColumn"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

func writeSARIF(out *bytes.Buffer, report Report) error {
	run := sarifRun{ColumnKind: "unicodeCodePoints"}
	driver := &run.Tool.Driver
	driver.Name, driver.Version = "mcpbus", version.Number()
	for _, rule := range report.Rules {
		described := sarifRule{ID: rule.ID, Summary: sarifText{rule.Summary}}
		described.Configuration.Level = rule.Severity
		driver.Rules = append(driver.Rules, described)
	}
	// In a message, [text](target) is a link and {0} a placeholder.
	link, placeholder := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`), regexp.MustCompile(`\{\d+\}`)
	add := func(f Finding, suppressions []sarifSuppression) {
		text := placeholder.ReplaceAllString(f.withFix(), "{$0}")
		if strings.Contains(text, "](") {
			text = link.Replace(text)
		}
		result := sarifResult{RuleID: plain(f.Rule), Level: f.Severity, Message: sarifText{text}, Suppressions: suppressions}
		if f.Old {
			result.BaselineState = "unchanged"
		} else if report.Compared {
			result.BaselineState = "new"
		}
		at := &result.Locations[0].Physical
		at.Artifact.URI, at.Region.Line, at.Region.Column = fileURI(f.File), max(f.Line, 1), max(f.Column, 1)
		run.Results = append(run.Results, result)
	}
	// Either every result of a run lists its suppressions, or none does.
	var none []sarifSuppression
	if len(report.Excused) > 0 {
		none = []sarifSuppression{}
	}
	for _, f := range report.Findings {
		add(f, none)
	}
	for _, e := range report.Excused {
		add(e.Finding, []sarifSuppression{{Kind: "external", Justification: plain(e.Reason)}})
	}
	text, err := rawjson.Marshal(sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: [1]sarifRun{run}})
	out.Write(InertJSON(text))
	out.WriteByte('\n')
	return err
}

func fileURI(path string) string {
	if filepath.IsAbs(path) {
		return disk.FileURI(path)
	}
	return (&url.URL{Path: filepath.ToSlash(path)}).String()
}
