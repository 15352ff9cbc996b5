package plugins

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/plugins/agentplugin"
	"github.com/emerald-flow/emerald/internal/value"
)

// NameIn returns the id that the plugin in a folder has, or would be reported under.
func NameIn(dir string) (id string, isFolder bool) {
	dir = Options{}.absolute(dir)
	return cmp.Or(expectPlugin(dir, agentplugin.Options{}).ID, filepath.Base(dir)), isDir(dir)
}

// TryTool calls a tool node as an agent would, but outside any run.
func (h *Host) TryTool(ctx context.Context, id, nodeID string, config, args, input value.Value) (value.Value, error) {
	node, err := h.Node("tool:plugin/" + id + "/" + nodeID)
	if err != nil {
		return value.Null, err
	}
	call := &catalog.Call{Runtime: noRun{}, Input: input}
	for name, v := range config.Members() {
		call.Config = append(call.Config, catalog.Setting{Name: name, Value: v})
	}
	return node.Tool.Call(ctx, call, nodeID, args)
}

// noRun has the little of a Runtime that plugins' tools use.
type noRun struct{ catalog.Runtime }

var errNoRun = errors.New("files belong to a run, so try this tool in a pipeline")

func (noRun) Identity() catalog.Identity                         { return catalog.Identity{Node: "call"} }
func (noRun) Conceal(string)                                     {}
func (r noRun) Files() catalog.Files                             { return r }
func (noRun) Save(string, string, io.Reader) (value.File, error) { return value.File{}, errNoRun }
func (noRun) Open(value.File) (io.ReadCloser, int64, error)      { return nil, 0, errNoRun }
