//go:build !linux

package goplugin

import (
	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/proc"
	"github.com/emerald-flow/emerald/internal/sandbox/hostio"
)

func confinementNotes(declared driver.Declaration) []string {
	if declared.Capabilities == nil {
		return nil
	}
	return []string{"its capabilities are not enforced: only Linux can confine a Go plugin"}
}

func confine(_ *proc.Command, access hostio.Access) error {
	if access.Confined {
		return driver.Faults{"it is untrusted, and only Linux can confine a Go plugin"}
	}
	return nil
}
