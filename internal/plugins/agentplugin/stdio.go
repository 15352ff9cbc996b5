package agentplugin

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/proc"
	"github.com/emerald-flow/emerald/internal/value"
)

const (
	rootVariable, dataVariable       = "PLUGIN_ROOT", "PLUGIN_DATA"
	rootPlaceholder, dataPlaceholder = "${" + rootVariable + "}", "${" + dataVariable + "}"
)

// stdio is a server's entry, with its placeholders still in it.
type stdio struct {
	installation
	program, cwd string
	args         []string
	env          value.Value
}

func readStdio(c *checker, in installation, entry value.Value) *stdio {
	c.closed("it", entry, "type", "command", "args", "env", "cwd")
	s := &stdio{
		installation: in, program: c.text("command", entry.Get("command")), cwd: rootPlaceholder,
		args: c.texts("args", entry.Get("args")), env: entry.Get("env"),
	}
	c.textMap("env", s.env)
	for name := range s.env.Members() {
		if runtime.GOOS == "windows" {
			name = strings.ToUpper(name)
		}
		if name == rootVariable || name == dataVariable {
			c.fault("env may not set %s", name)
		} else if name == "" || strings.Contains(name, "=") {
			c.fault("env has %q, which cannot name a variable", name)
		}
	}
	if cwd := entry.Get("cwd"); !cwd.IsZero() {
		s.cwd = c.text("cwd", cwd)
	}
	s.checkProgram(c)
	s.checkCwd(c)
	return s
}

// checkProgram lets a missing file pass, since it may yet be built.
func (s *stdio) checkProgram(c *checker) {
	switch {
	case s.program == "":
		c.fault("it has no command")
	case strings.HasPrefix(s.program, "./"):
		if _, err := s.root.resolve(s.root.join(s.program)); errors.Is(err, errEscapes) {
			c.fault("the command %q: %v", s.program, err)
		}
	case strings.ContainsAny(s.program, "/\\ \t\r\n") || s.program == "." || s.program == "..":
		c.fault(`the command %q must be a program's bare name or a path that begins with "./"; arguments go in args`, s.program)
	}
}

func (s *stdio) checkCwd(c *checker) {
	switch base, rest := s.splitCwd(); base {
	case rootPlaceholder:
		if _, err := s.root.resolve(s.root.join(rest)); errors.Is(err, errEscapes) {
			c.fault("the cwd %q: %v", s.cwd, err)
		}
	case dataPlaceholder:
		if !filepath.IsLocal("./" + rest) {
			c.fault("the cwd %q: %v %s", s.cwd, errEscapes, base)
		}
	default:
		c.fault(`the cwd %q must begin with "./", %s or %s`, s.cwd, rootPlaceholder, dataPlaceholder)
	}
}

func (s *stdio) splitCwd() (base, rest string) {
	base, rest, slash := strings.Cut(s.cwd, "/")
	if base == "." && slash {
		base = rootPlaceholder
	}
	return base, rest
}

// command prepares one launch. Paths are resolved each time, as files may have changed.
func (s *stdio) command() (proc.Command, error) {
	data, err := s.makeDataDir()
	if err != nil {
		return proc.Command{}, fmt.Errorf("make its data folder: %w", err)
	}
	expand := strings.NewReplacer(rootPlaceholder, string(s.root), dataPlaceholder, string(data)).Replace
	command := proc.Command{Env: proc.CleanEnv()}
	if command.Path, err = s.locate(); err != nil {
		return command, driver.Faults{fmt.Sprintf("the command %q: %v", s.program, err)}
	}
	if command.Dir, err = s.workingDir(data, expand); err != nil {
		return command, driver.Faults{fmt.Sprintf("the cwd %q: %v", s.cwd, err)}
	}
	for _, arg := range s.args {
		command.Args = append(command.Args, expand(arg))
	}
	for name, text := range s.env.Members() {
		command.Env = append(command.Env, name+"="+expand(text.Text()))
	}
	command.Env = append(command.Env, rootVariable+"="+string(s.root), dataVariable+"="+string(data))
	return command, nil
}

func (s *stdio) makeDataDir() (folder, error) {
	if s.DataRoot == "" {
		return "", errors.New("data_root is not set")
	}
	dir := filepath.Join(s.DataRoot, s.name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(dir)
	return folder(resolved), err
}

func (s *stdio) locate() (string, error) {
	name := s.program
	bundled := strings.HasPrefix(name, "./")
	if bundled {
		name = s.root.join(name)
	}
	path, err := exec.LookPath(name) // on Windows, this adds the extension
	switch {
	case errors.Is(err, os.ErrNotExist):
		return "", errors.New("it does not exist; build or install it")
	case errors.Is(err, os.ErrPermission):
		return "", errors.New("it may not be run; allow it with chmod +x")
	case err != nil:
		return "", errors.Unwrap(err)
	case bundled:
		return s.root.resolve(path)
	}
	return path, nil
}

// workingDir makes a folder under the data folder, which no package can ship.
func (s *stdio) workingDir(data folder, expand func(string) string) (string, error) {
	base, rest := s.splitCwd()
	if base == rootPlaceholder {
		return s.root.resolveDir(s.root.join(expand(rest)))
	}
	path := data.join(expand(rest))
	if _, err := data.resolve(path); errors.Is(err, errMissing) {
		if err := os.MkdirAll(filepath.Clean(path), 0o700); err != nil {
			return "", err
		}
	}
	return data.resolveDir(path)
}
