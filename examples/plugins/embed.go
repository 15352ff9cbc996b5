// Package plugins holds the examples that `emerald plugins new` starts from.
package plugins

import "embed"

// Starters holds a folder for each.
//
//go:embed greeter/*.go greeter/*.json hello-ts word-count/*.json word-count/*.sh word-count/assembly
var Starters embed.FS
