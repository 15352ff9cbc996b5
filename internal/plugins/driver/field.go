package driver

import (
	"regexp"
	"strings"

	"github.com/emerald-flow/emerald/pkg/nodespec"
)

// These match a name in snake case.
var (
	wordStart  = regexp.MustCompile(`([a-z0-9])([A-Z])|[-. ]`)
	urlName    = regexp.MustCompile(`(^|_|base|api)ur[li]$`)
	secretName = regexp.MustCompile(`(token|password|secret|(^|_|api)key)($|_)`)
)

// InferContext gives a field the escape context and the secrecy that its name
// and type suggest, since plugins declare neither.
func InferContext(field nodespec.Field) nodespec.Field {
	name := strings.ToLower(wordStart.ReplaceAllString(field.Name, "${1}_${2}"))
	typedIn := field.Type == nodespec.String || field.Type == nodespec.Text
	switch {
	case typedIn && urlName.MatchString(name):
		field.Escape = nodespec.EscapeURL
	case typedIn && secretName.MatchString(name):
		field.Secret = true
	case field.Type == nodespec.JSON:
		field.Escape = nodespec.EscapeJSON
	}
	return field
}
