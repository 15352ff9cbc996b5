package skills

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const skillFile = "SKILL.md"

// Skill is what a SKILL.md says of itself.
type Skill struct {
	Name          string            `json:"name"`
	Description   string            `json:"description"`
	License       string            `json:"license,omitempty"`
	Compatibility string            `json:"compatibility,omitempty"`
	Metadata      map[string]string `json:"metadata,omitempty"`
	AllowedTools  []string          `json:"allowed_tools,omitempty"`
	Source        string            `json:"source" doc:"workspace, user, or plugin/<id>"`

	dir, text string
}

// Resolver follows the links in a path, and refuses one that leads where it may not.
type Resolver func(path string) (string, error)

// Scan reads the skills that are direct children of dir. A skill with a fault
// is left out, and named among the problems. A missing dir has no skills.
func Scan(dir, source string, resolve Resolver) (found []Skill, problems []string) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, []string{fmt.Sprintf("the skills are not loaded: %v", err)}
	}
	for _, entry := range entries {
		where := filepath.Base(dir) + "/" + entry.Name() + "/" + skillFile
		switch skill, unknown, err := read(filepath.Join(dir, entry.Name()), resolve); {
		case errors.Is(err, errNoSkill):
		case err != nil:
			problems = append(problems, fmt.Sprintf("%s is skipped: %v", where, err))
		default:
			if len(unknown) > 0 {
				problems = append(problems, fmt.Sprintf("%s: these keys are ignored: %s", where, strings.Join(unknown, ", ")))
			}
			skill.Source = source
			found = append(found, skill)
		}
	}
	return found, problems
}

var errNoSkill = errors.New("not a skill")

func read(dir string, resolve Resolver) (skill Skill, unknown []string, err error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return skill, nil, errNoSkill
	}
	resolved, err := resolve(dir)
	if err != nil {
		return skill, nil, err
	}
	// Listing the folder keeps the name exact where the file system ignores case.
	entries, err := os.ReadDir(resolved)
	if err != nil {
		return skill, nil, err
	}
	if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == skillFile }) {
		if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), skillFile) }); i >= 0 {
			return skill, nil, fmt.Errorf("the file is named %s; rename it", entries[i].Name())
		}
		return skill, nil, errNoSkill
	}
	path, err := resolve(filepath.Join(resolved, skillFile))
	if err != nil {
		return skill, nil, err
	}
	content, err := readLimited(os.DirFS(filepath.Dir(path)), filepath.Base(path))
	if err != nil {
		return skill, nil, err
	}
	skill, unknown, err = parse(filepath.Base(dir), content)
	skill.dir = resolved
	return skill, unknown, err
}

// readLimited looks before it opens, since opening a pipe would block.
func readLimited(folder fs.FS, name string) ([]byte, error) {
	switch info, err := fs.Stat(folder, name); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > MaxFileSize:
		return nil, fmt.Errorf("it has %d bytes, and the limit is %d", info.Size(), MaxFileSize)
	}
	return fs.ReadFile(folder, name)
}
