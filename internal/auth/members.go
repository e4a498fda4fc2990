package auth

import (
	"bytes"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcpbus/internal/base/rawjson"
)

// members is an issuer's answer as a JSON object. Issuers give numbers as strings, strings as lists and
// absent members as null or false, so each member is read for what it means, and an odd one spoils no other.
type members rawjson.Value

// membersOf reads a JSON object or a form, whatever its label. Any other body has no members.
func membersOf(body []byte) members {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	if rawjson.Validate(body) == nil {
		return body
	}
	if bytes.ContainsAny(body, "<{") { // a page's links can look like a form
		return nil
	}
	form, _ := url.ParseQuery(string(body)) // a malformed pair is left out
	first := make(map[string]string, len(form))
	for name, values := range form {
		first[name] = values[0]
	}
	return members(rawjson.MustMarshal(first))
}

// text returns a string, or the digits of a number other than 0.
func (m members) text(path ...string) string {
	value := rawjson.Get(rawjson.Value(m), path...)
	if value.Kind() == '0' && string(value) != "0" {
		return string(value)
	}
	return rawjson.String(value)
}

// words returns the words of a string, or of a list of strings.
func (m members) words(name string) []string {
	words := strings.Fields(m.text(name))
	for element := range rawjson.Elements(rawjson.Get(rawjson.Value(m), name)) {
		words = append(words, strings.Fields(rawjson.String(element))...)
	}
	return words
}

// lifetime returns how long a token lasts, or 0 if expires_in is no number.
func (m members) lifetime() time.Duration {
	seconds, err := strconv.ParseFloat(strings.TrimSpace(m.text("expires_in")), 64)
	if err != nil || math.IsNaN(seconds) {
		return 0
	}
	return time.Duration(min(max(seconds, math.MinInt32), math.MaxInt32) * float64(time.Second))
}

// errorCode returns OAuth's code for a refusal. One that is no string is none.
func (m members) errorCode() string { return rawjson.GetString(rawjson.Value(m), "error") }

// errorDescription returns the issuer's own words for a refusal.
func (m members) errorDescription() string {
	return strings.Join(slices.Concat(m.words("error_description"), m.words("message"), strings.Fields(m.text("error", "message"))), " ")
}
