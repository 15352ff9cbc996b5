// Package hostio does a script's I/O in the parent process, each kind behind
// its capability: HTTP, TCP, files and commands.
package hostio

import (
	"fmt"
	"slices"
	"strings"
)

// The capabilities that allow each kind of I/O. Any one of a list will do.
var (
	Network = []string{"network:fetch", "net:outbound", "net:inbound"}
	Read    = []string{"fs:read", "fs:list", "fs:search"}
	Write   = []string{"fs:write", "fs:edit", "fs:delete"}
	Shell   = []string{"shell:run"}
)

// Access is what some code may do.
type Access struct {
	Capabilities []string
	// Home is the code's own folder, where relative paths start. Package holds
	// the code, and may be read.
	Home, Package string
	// Confined code reaches no other folder, and only public addresses.
	Confined bool
	// Hidden folders may not be read or written, and ReadOnly ones not written,
	// but for Home and Package.
	Hidden, ReadOnly []string
}

// Has reports whether one of the capabilities is in effect.
func (a Access) Has(oneOf ...string) bool {
	return slices.ContainsFunc(oneOf, func(capability string) bool { return slices.Contains(a.Capabilities, capability) })
}

// Need gives a Denied error unless one of the capabilities is in effect.
func (a Access) Need(oneOf ...string) error {
	if a.Has(oneOf...) {
		return nil
	}
	return Denied(fmt.Sprintf("this needs the capability %s, which is not in effect", oneOf[0]))
}

// Kin lists the capabilities that allow the same as this one, itself included.
func Kin(capability string) []string {
	for _, kind := range [][]string{Network, Read, Write} {
		if slices.Contains(kind, capability) {
			return kind
		}
	}
	return []string{capability}
}

// Denied is an operation that the access does not allow.
type Denied string

// The prefix is the class of the error in a script.
func (d Denied) Error() string { return "PermissionDenied: " + string(d) }

func cutFamily(method string) (family, operation string) {
	family, operation, _ = strings.Cut(method, ".")
	return family, operation
}
