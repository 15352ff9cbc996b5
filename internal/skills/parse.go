package skills

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

const (
	maxName          = 64
	maxDescription   = 1024
	maxCompatibility = 500
)

var (
	lineBreak   = regexp.MustCompile(`\r\n?`)
	frontmatter = regexp.MustCompile(`(?s)\A(\s*---[ \t]*\n(?:.*?\n)??)---[ \t]*(?:\n|\z)`)
	pastedSpace = regexp.MustCompile(`(?m)^([\w-]+:)?\x{A0}`)
	validName   = regexp.MustCompile(`^[\p{Ll}\p{Lo}\p{Lm}\p{N}]+(-[\p{Ll}\p{Lo}\p{Lm}\p{N}]+)*$`)
	knownKeys   = []string{"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
)

// parse reads the SKILL.md of the named folder. It also returns the keys that
// the format does not define, which many published skills have.
func parse(folder string, content []byte) (skill Skill, unknown []string, err error) {
	content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil || !utf8.Valid(content) {
		return skill, nil, errors.New("the text is not UTF-8; save it as that")
	}
	content = lineBreak.ReplaceAll(content, []byte("\n"))
	head := frontmatter.FindSubmatch(content)
	if head == nil {
		return skill, nil, errors.New("it must begin with a name and a description between two lines of ---")
	}
	if at := pastedSpace.FindIndex(head[1]); at != nil {
		return skill, nil, fmt.Errorf("line %d has a no-break space where YAML needs a plain one", 1+bytes.Count(head[1][:at[0]], []byte("\n")))
	}
	var fields map[string]yaml.Node
	if err := yaml.Unmarshal(head[1], &fields); err != nil {
		return skill, nil, explainYAML(err)
	}

	var faults []string
	fault := func(format string, args ...any) { faults = append(faults, fmt.Sprintf(format, args...)) }
	text := func(key string, required bool, limit int) string {
		var text string
		node, present := fields[key]
		if present && node.Decode(&text) != nil {
			fault("line %d: %s must be a string", node.Line, key)
			return ""
		}
		text = strings.TrimSpace(text)
		if length := utf8.RuneCountInString(text); length > limit {
			fault("line %d: %s has %d characters, and may have %d", node.Line, key, length, limit)
		} else if length == 0 && required {
			fault("%s is missing or empty", key)
		}
		return text
	}
	_, statesCompatibility := fields["compatibility"]
	skill = Skill{
		Name:          norm.NFKC.String(text("name", true, maxName)),
		Description:   text("description", true, maxDescription),
		License:       text("license", false, MaxFileSize),
		Compatibility: text("compatibility", statesCompatibility, maxCompatibility),
		AllowedTools:  strings.Fields(text("allowed-tools", false, MaxFileSize)),
		text:          strings.TrimLeft(string(content[len(head[0]):]), "\n"),
	}
	if node, present := fields["metadata"]; present && node.Decode(&skill.Metadata) != nil {
		fault("line %d: metadata must map names to strings", node.Line)
	}
	switch {
	case skill.Name == "":
	case !validName.MatchString(skill.Name):
		fault("the name %q must be lowercase letters and digits, with single hyphens between them", skill.Name)
	case skill.Name != norm.NFKC.String(folder):
		fault("the name %q must be that of its folder, %q", skill.Name, folder)
	}
	if faults != nil {
		return skill, nil, errors.New(strings.Join(faults, "; "))
	}
	return skill, slices.DeleteFunc(slices.Sorted(maps.Keys(fields)), func(key string) bool { return slices.Contains(knownKeys, key) }), nil
}

func explainYAML(err error) error {
	message := strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " ")
	switch {
	case strings.Contains(message, "mapping values are not allowed"):
		message += "; put a value that holds a colon in quotes"
	case strings.Contains(message, "cannot unmarshal"):
		message = "it must hold lines such as name: my-skill"
	}
	return errors.New("the frontmatter is not valid: " + message)
}
