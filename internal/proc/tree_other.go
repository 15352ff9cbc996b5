//go:build unix && !linux

package proc

import (
	"os"
	"syscall"
)

func executable() (string, error) { return os.Executable() }

// These systems give a keeper no orphans, so it ends the process group only.
func adoptDescendants() *syscall.SysProcAttr { return nil }

func killDescendants() {}
