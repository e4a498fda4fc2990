//go:build !linux

package disk

import "os"

func keepACL(*os.File, string) error { return nil }
