//go:build !linux

package trace

import "syscall"

func dieWithParent() *syscall.SysProcAttr { return nil }
