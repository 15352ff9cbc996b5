// Package original translates the exports of the original Emerald into
// pipeline documents, and lists by node what it could not keep the same.
package original

import (
	"bytes"
	"fmt"

	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/value"
)

// Parse is pipeline.Parse that also takes the original's exports, of which a
// bundle gives several sources. The notes of a translation are warnings among
// its source's problems.
func Parse(text []byte) ([]*pipeline.Source, error) {
	source, err := pipeline.Parse(text)
	if err != nil {
		return nil, err
	}
	export, _ := value.Parse(bytes.TrimPrefix(text, []byte("\ufeff"))) // what is not JSON is no export
	exports := []value.Value{export}
	switch kind, version := export.Get("kind").Text(), export.Get("version").Text(); {
	case kind == "" && export.Get("nodes").At(0).Get("data").Kind() == value.KindObject:
		exports[0] = value.Object(member("definition", export))
	case kind != "emerald-pipeline" && kind != "emerald-template" && kind != bundle:
		return []*pipeline.Source{source}, nil
	case version != "v1":
		return nil, refusal("the original Emerald's exports have the version v1, and this has %q", version)
	case kind == bundle:
		if exports = export.Get("templates").List(); len(exports) == 0 {
			return nil, refusal("the bundle holds no templates")
		}
	}
	sources := make([]*pipeline.Source, len(exports))
	ids := names{}
	for i, export := range exports {
		translated := *source
		if translated.Document, translated.Problems, err = translate(export); err != nil {
			return nil, err
		}
		if len(exports) > 1 {
			translated.Document.ID = ids.free(pipeline.IDFrom(translated.Document.Name), "-")
		}
		sources[i] = &translated
	}
	return sources, nil
}

// ParseOne is Parse for a caller that has room for one pipeline.
func ParseOne(text []byte) (*pipeline.Source, error) {
	sources, err := Parse(text)
	if err != nil {
		return nil, err
	}
	if len(sources) > 1 {
		return nil, refusal("this bundle holds %d pipelines; emerald import makes a file of each", len(sources))
	}
	return sources[0], nil
}

const bundle = "emerald-template-bundle"

func refusal(format string, args ...any) error {
	return pipeline.Problems{{Severity: pipeline.Error, Message: fmt.Sprintf(format, args...)}}
}

func member(name string, v value.Value) value.Member { return value.Member{Name: name, Value: v} }

// names is a set of those that are taken.
type names map[string]bool

// free takes the stem, or else the stem with a number.
func (taken names) free(stem, separator string) string {
	name := stem
	for n := 2; taken[name]; n++ {
		name = fmt.Sprint(stem, separator, n)
	}
	taken[name] = true
	return name
}
