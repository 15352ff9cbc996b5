package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/emerald-flow/emerald/internal/original"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/store"
)

// An export's first line names the draft that it came from, so that applying
// the file can tell the edits that it already holds from later ones.
const baseComment = "# emerald-base: "

var baseLine = regexp.MustCompile(`(?m)^\x{feff}?` + baseComment + `(\w+)`)

func fingerprint(document string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(document)))
}

// ParseFile reads a file's pipeline, or those of a bundle from the original Emerald.
func ParseFile(path string, text []byte) (files []File, err error) {
	sources, err := original.Parse(text)
	if problems, ok := errors.AsType[pipeline.Problems](err); ok {
		return nil, FileProblems{path, problems}
	}
	base := ""
	if line := baseLine.FindSubmatch(text); line != nil {
		base = string(line[1])
	}
	for _, source := range sources {
		source.Document.Identify(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
		files = append(files, File{Path: path, Source: source, base: base})
	}
	return files, err
}

// Load is Open for a command that manages a data folder: no run goes on, and no trigger fires.
func (w *Workspace) Load(ctx context.Context) error {
	if err := w.loadSecrets(ctx); err != nil {
		return err
	}
	return w.Library.load(ctx)
}

// PipelineFile is a file's path and its bytes.
type PipelineFile struct {
	Path    string `json:"path"`
	Content []byte `json:"content"`
}

// Export writes the drafts of the pipelines as files, or of all if none is named.
func (w *Workspace) Export(ctx context.Context, ids []string) ([]PipelineFile, error) {
	if len(ids) == 0 {
		all, err := w.Store.Pipelines(ctx)
		if err != nil {
			return nil, err
		}
		ids = slices.Sorted(slices.Values(mapped(all, func(p store.Pipeline) string { return p.ID })))
	}
	files := make([]PipelineFile, len(ids))
	for i, id := range ids {
		stored, err := w.Store.Pipeline(ctx, id)
		if err != nil {
			return nil, named(err, "pipeline", id)
		}
		text, err := w.fileText(stored.Document)
		if err != nil {
			return nil, err
		}
		files[i] = PipelineFile{id + ".yaml", []byte(baseComment + fingerprint(stored.Document) + "\n" + text)}
	}
	return files, nil
}

// fileText masks pinned data again, since a secret may be newer than the draft.
func (w *Workspace) fileText(stored string) (string, error) {
	if stored == "" {
		return "", nil
	}
	doc := storedDocument(stored)
	w.maskPinned(doc)
	text, err := doc.YAML()
	return string(text), err
}

// ApplyRequest is files to publish together.
type ApplyRequest struct {
	Files  []PipelineFile `json:"files"`
	DryRun bool           `json:"dry_run,omitempty" doc:"Changes nothing, and gives the diffs"`
	Force  bool           `json:"force,omitempty" doc:"Overwrites edits that were made on the server"`
}

// Applied is what a file does to its pipeline.
type Applied struct {
	ID       string             `json:"id"`
	Path     string             `json:"path"`
	Change   string             `json:"change" enum:"created,updated,unchanged"`
	Conflict bool               `json:"conflict,omitempty" doc:"The server has edits that the file does not come from"`
	Diff     string             `json:"diff,omitempty" doc:"In a dry run, from the draft to the file"`
	Problems []pipeline.Problem `json:"problems,omitempty" doc:"Warnings, such as of missing secrets, providers and pipelines"`
}

// Apply makes each file its pipeline's draft and live revision, all or none.
func (w *Workspace) Apply(ctx context.Context, request ApplyRequest, author string) ([]Applied, error) {
	var files []File
	for _, sent := range request.Files {
		parsed, err := ParseFile(sent.Path, sent.Content)
		if err != nil {
			return nil, invalid("%v", err)
		}
		files = append(files, parsed...)
	}
	w.publishing.Lock()
	defer w.publishing.Unlock()
	checked, err := w.checkFiles(ctx, files)
	if _, wrong := errors.AsType[FileProblems](err); wrong {
		return nil, invalid("%v", err)
	} else if err != nil {
		return nil, err
	}
	plans := mapped(checked, func(c checkedFile) *pipeline.Plan { return c.plan })
	if err := w.clashes(plans); err != nil {
		return nil, err
	}
	report, err := w.compare(ctx, checked, request.DryRun)
	if err != nil || request.DryRun {
		return report, err
	}
	if err := Conflicts(report); err != nil && !request.Force {
		return nil, err
	}
	releases := mapped(checked, func(c checkedFile) store.Release { return store.Release{Draft: c.draft, Version: c.stored.Version} })
	if err := w.release(plans, releases, fileNote, author); errors.Is(err, store.ErrConflict) {
		return nil, errorOf(err, "a draft was saved meanwhile, so nothing was applied; try again")
	} else if err != nil {
		return nil, err
	}
	w.updateTriggers()
	return report, nil
}

// Conflicts is the error for the pipelines whose edits would be lost, if there are any.
func Conflicts(report []Applied) error {
	var ids []string
	for _, applied := range report {
		if applied.Conflict {
			ids = append(ids, applied.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return errorOf(store.ErrConflict, "nothing was applied, because these were edited on the server: %s\n"+
		"emerald export fetches the edits, --dry-run shows the difference, and --force overwrites them", strings.Join(ids, ", "))
}

func (w *Workspace) compare(ctx context.Context, checked []checkedFile, withDiffs bool) (report []Applied, err error) {
	coming := map[string]bool{}
	for _, c := range checked {
		coming[c.draft.ID] = true
	}
	for _, c := range checked {
		applied := Applied{ID: c.draft.ID, Path: c.Path, Change: "updated", Problems: append(c.warnings, w.missing(c.Document, coming)...)}
		if c.stored.Version == 0 {
			applied.Change = "created"
		} else if c.stored.Document == c.draft.Document && !c.stored.Changed {
			applied.Change = "unchanged"
		} else if applied.Conflict, err = w.editedSince(ctx, c); err != nil {
			return nil, err
		}
		if withDiffs {
			before, unreadable := w.fileText(c.stored.Document)
			after, err := w.fileText(c.draft.Document)
			if err = errors.Join(unreadable, err); err != nil {
				return nil, err
			}
			applied.Diff = udiff.Unified("server/"+c.draft.ID, c.Path, before, after)
		}
		report = append(report, applied)
	}
	return report, nil
}

// editedSince reports whether the draft is neither from a file nor what this file was exported from.
func (w *Workspace) editedSince(ctx context.Context, c checkedFile) (bool, error) {
	if c.stored.Document == c.draft.Document || fingerprint(c.stored.Document) == c.base {
		return false, nil
	} else if c.stored.Changed {
		return true, nil
	}
	live, err := w.Store.NumberedRevision(ctx, c.stored.ID, c.stored.Published)
	return live.Note != fileNote, err
}

// missing warns of the providers and pipelines that a document names and the server lacks.
func (w *Workspace) missing(doc *pipeline.Document, coming map[string]bool) (problems pipeline.Problems) {
	for _, node := range doc.Nodes {
		def, err := w.Catalog.Node(node.Type)
		if err != nil || def.Plugin != "" || node.Disabled {
			continue
		}
		check := func(field, kind string, exists func(name string) bool) {
			name := node.Config.Get(field).Text()
			if name != "" && !strings.Contains(name, "{{") && !strings.Contains(name, "<<") && !exists(name) {
				problems = append(problems, pipeline.Problem{
					Severity: pipeline.Warning, Node: node.ID, Field: field, Message: fmt.Sprintf("there is no %s %q", kind, name),
				})
			}
		}
		check("providerId", "provider", func(name string) bool {
			_, err := w.AI.find(name)
			return err == nil
		})
		check("pipelineId", "published pipeline", func(id string) bool {
			_, err := w.Library.Published(id)
			return err == nil || coming[id]
		})
	}
	return problems
}
