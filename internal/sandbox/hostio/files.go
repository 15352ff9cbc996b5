package hostio

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/emerald-flow/emerald/internal/value"
)

type fileCall struct {
	Path      string       `json:"path"`
	To        string       `json:"to"`
	Data      []byte       `json:"data"`
	Append    bool         `json:"append"`
	CreateNew bool         `json:"createNew"`
	Existing  bool         `json:"existing"` // the file is not created
	Mode      *fs.FileMode `json:"mode"`
	Recursive bool         `json:"recursive"`
}

func (f fileCall) modeOr(usual fs.FileMode) fs.FileMode {
	if f.Mode == nil {
		return usual
	}
	return f.Mode.Perm()
}

type fileInfo struct {
	Name        string `json:"name"`
	IsFile      bool   `json:"isFile"`
	IsDirectory bool   `json:"isDirectory"`
	IsSymlink   bool   `json:"isSymlink"`
	Size        int64  `json:"size"`
	Modified    int64  `json:"mtime"`
}

func infoOf(info fs.FileInfo) fileInfo {
	return fileInfo{info.Name(), info.Mode().IsRegular(), info.IsDir(), info.Mode()&fs.ModeSymlink != 0, info.Size(), info.ModTime().UnixMilli()}
}

func (o *IO) file(operation string, f fileCall) (value.Value, error) {
	if operation == "cwd" {
		return value.String(o.Access.Home), nil
	}
	path, err := o.allow(f.Path, !slices.Contains([]string{"read", "stat", "list"}, operation))
	if err != nil {
		return value.Value{}, err
	}
	info, statErr := os.Stat(path)
	if statErr == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return value.Value{}, fmt.Errorf("%s is neither a file nor a folder", f.Path) // a pipe would block for ever
	}
	switch operation {
	case "read":
		return readFile(path)
	case "list":
		return listFolder(path)
	case "stat":
		if statErr != nil {
			return value.Value{}, statErr
		}
		return value.Of(infoOf(info))
	case "write":
		return value.Null, writeFile(path, f)
	case "mkdir":
		if f.Recursive {
			return value.Null, os.MkdirAll(path, f.modeOr(0o755))
		}
		return value.Null, os.Mkdir(path, f.modeOr(0o755))
	case "remove", "rename":
		return value.Null, o.move(operation, f)
	}
	return value.Value{}, fmt.Errorf("the host has no file call %q", operation)
}

// move removes or renames a link itself, and not what it leads to.
func (o *IO) move(operation string, f fileCall) error {
	from := o.absolute(f.Path)
	if _, err := os.Lstat(from); err != nil {
		return err
	}
	if err := o.judge(filepath.Join(Resolve(filepath.Dir(from)), filepath.Base(from)), true); err != nil {
		return err
	}
	switch {
	case operation == "rename":
		to, err := o.allow(f.To, true)
		if err != nil {
			return err
		}
		return os.Rename(from, to)
	case f.Recursive:
		return os.RemoveAll(from)
	default:
		return os.Remove(from)
	}
}

func readFile(path string) (value.Value, error) {
	file, err := os.Open(path)
	if err != nil {
		return value.Value{}, err
	}
	defer file.Close()
	data, err := readAll(file)
	if err != nil {
		return value.Value{}, fmt.Errorf("read %s: %w", path, err)
	}
	return value.Of(data)
}

func listFolder(path string) (value.Value, error) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return value.Value{}, err
	}
	infos := []fileInfo{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil { // or it has just been removed
			infos = append(infos, infoOf(info))
		}
	}
	return value.Of(infos)
}

func writeFile(path string, f fileCall) error {
	mode := os.O_TRUNC
	if f.CreateNew {
		mode = os.O_EXCL
	} else if f.Append {
		mode = os.O_APPEND
	}
	if f.CreateNew || !f.Existing {
		mode |= os.O_CREATE
	}
	file, err := os.OpenFile(path, os.O_WRONLY|mode, f.modeOr(0o644))
	if err != nil {
		return err
	}
	_, err = file.Write(f.Data)
	return errors.Join(err, file.Close())
}

func (o *IO) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(o.Access.Home, path)
}

// allow returns a path with its links followed, if it may be used.
func (o *IO) allow(path string, writing bool) (string, error) {
	needed := Read
	if writing {
		needed = Write
	}
	if err := o.Access.Need(needed...); err != nil {
		return "", err
	}
	resolved := Resolve(o.absolute(path))
	if err := cmp.Or(o.makeHome(), o.judge(resolved, writing)); err != nil {
		return "", err
	}
	if info, err := os.Lstat(resolved); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return "", Denied(path + " is a link that leads nowhere")
	}
	return resolved, nil
}

func (o *IO) judge(path string, writing bool) error {
	a := o.Access
	if Within(path, Resolve(a.Home)) || !writing && a.Package != "" && Within(path, Resolve(a.Package)) {
		return nil
	}
	if a.Confined {
		return Denied(fmt.Sprintf("%s lies outside the folder %s", path, a.Home))
	}
	barred := a.Hidden
	if writing {
		barred = slices.Concat(a.Hidden, a.ReadOnly)
	}
	for _, folder := range barred {
		// Moving or removing a folder does the same to all that is in it.
		if folder = Resolve(folder); Within(path, folder) || writing && Within(folder, path) {
			return Denied(fmt.Sprintf("%s is kept for the server", folder))
		}
	}
	return nil
}

// Resolve follows the links in as much of an absolute path as exists.
func Resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Resolve(parent), filepath.Base(path))
	}
	return path
}

// Within reports whether a path is a folder or lies in it. Where the folder
// exists it is known by identity, since a disk may ignore case.
func Within(path, folder string) bool {
	target, _ := os.Stat(folder)
	for {
		if info, err := os.Stat(path); path == folder || err == nil && target != nil && os.SameFile(info, target) {
			return true
		}
		parent := filepath.Dir(path)
		if parent == path {
			return false
		}
		path = parent
	}
}
