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

func readPipeline(path string) (workspace.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return workspace.File{}, wrongCall{err}
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, pipeline.MaxBytes+1))
	if err != nil {
		return workspace.File{}, wrongCall{err}
	}
	source, err := pipeline.Parse(text)
	if problems, ok := errors.AsType[pipeline.Problems](err); ok {
		return workspace.File{}, workspace.FileProblems{Path: path, Problems: problems}
	}
	source.Document.Identify(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	return workspace.File{Path: path, Source: source}, nil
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
		if file, err := readPipeline(path); err != nil {
			failures = append(failures, err)
		} else {
			files = append(files, file)
		}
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
