package toolspec

import (
	"regexp"
	"strconv"
	"strings"
)

const longestName = 64

var (
	validName  = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_-]{0,63}$`)
	notForName = regexp.MustCompile(`[^a-zA-Z0-9_-]+`)
)

// ValidName reports whether every provider accepts a tool of that name.
func ValidName(name string) bool { return validName.MatchString(name) }

// Names gives each tool a distinct name that every provider accepts. A name
// that is acceptable stays with the first tool that has it.
func Names(names []string) []string {
	given, taken := make([]string, len(names)), make(map[string]bool, len(names))
	for i, name := range names {
		if ValidName(name) && !taken[name] {
			given[i], taken[name] = name, true
		}
	}
	for i, name := range names {
		if given[i] != "" {
			continue
		}
		stem := Adapt(name)
		given[i] = stem
		for n := 2; taken[given[i]]; n++ {
			suffix := "_" + strconv.Itoa(n)
			given[i] = stem[:min(len(stem), longestName-len(suffix))] + suffix
		}
		taken[given[i]] = true
	}
	return given
}

// Adapt makes one name acceptable.
func Adapt(name string) string {
	if ValidName(name) {
		return name
	}
	// The end of a long name is kept, since its start is often a prefix that many share.
	if name = notForName.ReplaceAllString(name, "_"); len(name) > longestName {
		name = name[:longestName/4] + "_" + name[len(name)-longestName*3/4+1:]
	}
	if !ValidName(name) {
		name = strings.TrimSuffix("tool_"+name, "_")
	}
	return name[:min(len(name), longestName)]
}
