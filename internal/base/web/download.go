package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
)

const (
	maxRedirects = 10
	maxSilence   = time.Minute
)

var errSilent = fmt.Errorf("the server sent nothing for %s", maxSilence)

// Download stores what address serves at path, unless it is over limit bytes or accept refuses the
// temporary file, which its errors call name. Whatever fails, an earlier file at path stays as it was.
func Download(ctx context.Context, address, path string, limit int64, accept func(temp, name string) error) error {
	target, err := url.Parse(address)
	if err != nil {
		return fault.New(fault.BadFile, "bad_url", "cannot download from a malformed URL").WithHint("correct the URL")
	}
	label := target.Scheme + "://" + target.Host + target.Path // the rest may hold a credential
	if !IsPage(target) || !IsPrivate(target) {                 // the file will be run
		return fault.New(fault.Blocked, "insecure_download", "will not download %s: %s://%s is neither https nor on this machine", label, target.Scheme, target.Host).
			WithHint("use an https URL")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return unwritable(err)
	}
	temp, err := disk.CreateBeside(path)
	if err != nil {
		return unwritable(err)
	}
	defer os.Remove(temp.Name())
	err = get(ctx, address, label, limit, temp)
	if closeErr := temp.Close(); err == nil && closeErr != nil {
		err = unwritable(closeErr)
	}
	if err == nil {
		err = accept(temp.Name(), label)
	}
	if err != nil {
		return err
	}
	if err := os.Rename(temp.Name(), path); err != nil {
		return unwritable(err)
	}
	return nil
}

func get(ctx context.Context, address, label string, limit int64, out io.Writer) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(maxSilence, func() { cancel(errSilent) })
	defer silence.Stop()
	failed := func(err error) error {
		err = fault.WithoutURL(err)
		kind := fault.Unreachable
		if errors.Is(context.Cause(ctx), errSilent) {
			kind, err = fault.Timeout, errSilent
		}
		return fault.New(kind, "download_failed", "cannot download %s: %w", label, err).WithHint("check the URL and the network, and try again")
	}

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return failed(err)
	}
	client := http.Client{Transport: NewTransport(nil), CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if why := (Redirects{Limit: maxRedirects, Documents: true}).Check(next, via); why != nil {
			return fmt.Errorf("it redirects to %s://%s, %w", next.URL.Scheme, next.URL.Host, why)
		}
		return nil
	}}
	defer client.CloseIdleConnections()
	response, err := client.Do(request)
	if err != nil {
		return failed(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		failure := fault.From(failed(fmt.Errorf("HTTP %s", response.Status)))
		failure.HTTPStatus = response.StatusCode
		return failure
	}
	size := response.ContentLength
	if size <= limit {
		size, err = io.Copy(watched{out, silence}, io.LimitReader(response.Body, limit+1))
	}
	if _, ours := errors.AsType[*fs.PathError](err); ours {
		return unwritable(err)
	}
	if err != nil {
		return failed(err)
	}
	if size > limit {
		return fault.New(fault.BadFile, "too_large", "%s is larger than the limit of %d MiB", label, limit>>20).WithHint("check that the URL names the right file")
	}
	return nil
}

// watched puts off a timer whenever bytes arrive.
type watched struct {
	io.Writer
	silence *time.Timer
}

func (w watched) Write(data []byte) (int, error) {
	w.silence.Reset(maxSilence)
	return w.Writer.Write(data)
}

func unwritable(err error) error {
	return fault.New(fault.BadFile, "write_failed", "cannot store the download: %w", err).
		WithHint("check the cache folder's permissions and free space, or set MCPBUS_HOME")
}
