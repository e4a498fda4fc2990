package language

import (
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/secret"
)

// Masked returns d without the secrets of its options and settings.
func (d Definition) Masked() Definition { return d.hiding(func(string) {}) }

// Secrets returns the values that Masked hides.
func (d Definition) Secrets() (values []string) {
	d.hiding(func(value string) { values = append(values, value) })
	return values
}

func (d Definition) hiding(found func(string)) Definition {
	d.InitializationOptions, d.Settings = hide(d.InitializationOptions, found), hide(d.Settings, found)
	return d
}

func hide(value rawjson.Value, found func(string)) rawjson.Value {
	return rawjson.MapScalars(value, func(s rawjson.Scalar) string {
		if s.IsName || s.IsNumber {
			return s.Text
		}
		spans := secret.Find(s.Text)
		if s.Text != "" && secret.NameIsSecret(s.Name()) {
			spans = []secret.Span{{End: len(s.Text)}}
		}
		for _, span := range spans {
			found(s.Text[span.Start:span.End])
		}
		return secret.Hide(s.Text, spans)
	})
}
