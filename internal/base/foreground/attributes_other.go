//go:build unix && !linux

package foreground

import "syscall"

func attributes() *syscall.SysProcAttr { return nil }
