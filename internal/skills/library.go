package skills

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// MaxFileSize is the size of the largest file that a skill hands out, SKILL.md included.
	MaxFileSize = 1 << 20
	// MaxFiles is how many of a skill's file names Load gives.
	MaxFiles = 500
)

// Library is the skills that an agent can use. It never changes.
type Library struct {
	byName   map[string]Skill
	problems []string
}

// Open reads the workspace's skills and the user's, and adds those of packages.
// Of two with one name, the earlier in that order counts. Either folder may be empty.
func Open(workspaceDir, userDir string, packaged []Skill) *Library {
	l := &Library{byName: map[string]Skill{}}
	l.scan(workspaceDir, "workspace")
	if userDir != workspaceDir {
		l.scan(userDir, "user")
	}
	l.add(packaged)
	return l
}

func (l *Library) scan(dir, source string) {
	if dir == "" {
		return
	}
	found, problems := Scan(dir, source, filepath.EvalSymlinks)
	for _, problem := range problems {
		l.problems = append(l.problems, source+": "+problem)
	}
	l.add(found)
}

func (l *Library) add(found []Skill) {
	for _, skill := range found {
		if first, taken := l.byName[skill.Name]; !taken {
			l.byName[skill.Name] = skill
		} else if first.dir != skill.dir {
			l.problems = append(l.problems, fmt.Sprintf("%s: the skill %s is hidden by one of that name from %s", skill.Source, skill.Name, first.Source))
		}
	}
}

// List returns the skills in the order of their names.
func (l *Library) List() []Skill {
	list := make([]Skill, 0, len(l.byName))
	for _, name := range slices.Sorted(maps.Keys(l.byName)) {
		list = append(list, l.byName[name])
	}
	return list
}

// Problems says which skills are skipped or hidden, and why.
func (l *Library) Problems() []string { return l.problems }

// Content is a loaded skill.
type Content struct {
	// Text is SKILL.md without its frontmatter.
	Text string `json:"text"`
	// Files are names for ReadFile.
	Files []string `json:"files"`
	// MoreFiles is set when there are more than MaxFiles.
	MoreFiles bool `json:"more_files,omitempty"`
}

// Load returns a skill's instructions and the names of its other files.
func (l *Library) Load(name string) (Content, error) {
	root, err := l.open(name)
	if err != nil {
		return Content{}, err
	}
	defer root.Close()
	content := Content{Text: l.byName[name].text, Files: []string{}}
	err = fs.WalkDir(root.FS(), ".", func(file string, entry fs.DirEntry, _ error) error {
		if file == "." || file == skillFile {
			return nil
		}
		if entry.IsDir() && (isHidden(file) || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		if info, err := root.Stat(file); err == nil && info.Mode().IsRegular() && !isHidden(file) {
			if content.MoreFiles = len(content.Files) == MaxFiles; content.MoreFiles {
				return fs.SkipAll
			}
			content.Files = append(content.Files, file)
		}
		return nil
	})
	return content, err
}

// ReadFile returns a file of a skill, which may be binary. Neither the name nor
// a link can lead out of the skill's folder.
func (l *Library) ReadFile(name, file string) ([]byte, error) {
	root, err := l.open(name)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	var content []byte
	switch clean := path.Clean(filepath.ToSlash(file)); {
	case !fs.ValidPath(clean):
		err = errors.New("the name must be a path within the skill's folder")
	case clean != "." && isHidden(clean):
		err = errors.New("names that begin with a dot are private")
	default:
		content, err = readLimited(root.FS(), clean)
	}
	if err != nil {
		return nil, fmt.Errorf("read %q of the skill %s: %w", file, name, withoutPath(err))
	}
	return content, nil
}

// isHidden keeps such files as .env and .git/config from a model.
func isHidden(file string) bool { return strings.Contains("/"+file, "/.") }

func (l *Library) open(name string) (*os.Root, error) {
	skill, known := l.byName[name]
	if !known {
		return nil, fmt.Errorf("there is no skill %q; the skills are %v", name, slices.Sorted(maps.Keys(l.byName)))
	}
	root, err := os.OpenRoot(skill.dir)
	if err != nil {
		return nil, fmt.Errorf("open the skill %s: %w", name, withoutPath(err))
	}
	return root, nil
}

// withoutPath keeps the server's folders out of what a model is told.
func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}
