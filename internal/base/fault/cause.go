package fault

import (
	"errors"
	"io/fs"
	"net/url"
)

// WithoutPath drops the operation and the path from a file's error, for a message that names the file itself.
func WithoutPath(err error) error {
	if wrapper, ok := errors.AsType[*fs.PathError](err); ok {
		return wrapper.Err
	}
	return err
}

// WithoutURL drops the method and the URL, whose query may hold a key, from an HTTP client's error.
func WithoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}
