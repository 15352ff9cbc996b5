// Package examples holds the pipelines of the editor's gallery.
package examples

import "embed"

// Pipelines holds them as pipelines/*.yaml.
//
//go:embed pipelines/*.yaml
var Pipelines embed.FS
