package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/workspace"
)

// readFile gives a file's pipeline, or those of a bundle from the original Emerald.
func readFile(path string) ([]workspace.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, wrongCall{err}
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, pipeline.MaxBytes+1))
	if err != nil {
		return nil, wrongCall{err}
	}
	return workspace.ParseFile(path, text)
}

func readPipeline(path string) (workspace.File, error) {
	files, err := readFile(path)
	if err != nil {
		return workspace.File{}, err
	}
	if len(files) > 1 {
		return workspace.File{}, wrongCall{fmt.Errorf("%s is a bundle of %d pipelines; emerald import makes a file of each", path, len(files))}
	}
	return files[0], nil
}

// readAllPipelines reads files and folders, which must hold at least one pipeline.
func readAllPipelines(paths []string) (files []workspace.File, err error) {
	for _, path := range paths {
		read, failure := readPipelines(path)
		files, err = append(files, read...), errors.Join(err, failure)
	}
	if err == nil && len(files) == 0 {
		err = wrongCall{fmt.Errorf("there is no .yaml, .yml or .json file in %s", strings.Join(paths, ", "))}
	}
	return files, err
}

func writeFile(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}

func isPipelineFile(entry fs.DirEntry) bool {
	extension := strings.ToLower(filepath.Ext(entry.Name()))
	return !entry.IsDir() && !isHidden(entry) && slices.Contains([]string{".yaml", ".yml", ".json"}, extension)
}

func isHidden(entry fs.DirEntry) bool { return strings.HasPrefix(entry.Name(), ".") }

// readPipelines reads a file, or all in a folder and below it. It returns those
// that it could read, along with the errors of the others.
func readPipelines(root string) (files []workspace.File, err error) {
	var failures []error
	read := func(path string) {
		found, err := readFile(path)
		files, failures = append(files, found...), append(failures, err)
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		read(root)
		return files, errors.Join(failures...)
	}
	err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return wrongCall{fmt.Errorf("read the pipelines in %s: %w", root, err)}
		case entry.IsDir() && isHidden(entry) && path != ".":
			return fs.SkipDir
		case isPipelineFile(entry):
			read(filepath.Join(root, path))
		}
		return nil
	})
	return files, errors.Join(append(failures, err)...)
}
