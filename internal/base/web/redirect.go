package web

import (
	"errors"
	"fmt"
	"net/http"
)

// Redirects says which are followed: those that keep the method and the origin, up to a limit.
type Redirects struct {
	Limit int
	// Documents lets a GET go to another origin too, by MayLeadTo.
	Documents bool
}

// Check is an http.Client's CheckRedirect. Its error continues "it redirects to URL, ".
func (r Redirects) Check(next *http.Request, via []*http.Request) error {
	next.Header.Del("Referer") // the query may hold a key
	first := via[0]
	switch leaves := !SameOrigin(next.URL, first.URL); {
	case leaves && (!r.Documents || first.Method != http.MethodGet):
		return errors.New("which is another origin")
	case leaves && !MayLeadTo(via[len(via)-1].URL, next.URL):
		return errors.New("which is not https")
	case next.Method != first.Method:
		return fmt.Errorf("which would turn the %s into a GET", first.Method)
	case len(via) > r.Limit:
		return fmt.Errorf("after %d other redirects", r.Limit)
	}
	return nil
}
