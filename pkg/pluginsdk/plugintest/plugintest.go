// Package plugintest calls a plugin as Emerald would, within a test and with no server.
package plugintest

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/emerald-flow/emerald/internal/pluginwire"
	"github.com/emerald-flow/emerald/pkg/pluginapi"
	"github.com/emerald-flow/emerald/pkg/pluginsdk"
)

// Harness holds a plugin's state, files and log in memory. Configs, inputs and results are JSON text.
type Harness struct {
	// Settings is what the plugin reads as its settings.
	Settings string

	t      testing.TB
	plugin pluginapi.Plugin
	mu     sync.Mutex
	state  map[string]json.RawMessage
	files  map[string][]byte
	log    []string
}

// New returns a harness with no state and no settings.
func New(t testing.TB, plugin pluginapi.Plugin) *Harness {
	return &Harness{Settings: "{}", t: t, plugin: plugin, state: map[string]json.RawMessage{}, files: map[string][]byte{}}
}

// Context lets the test itself use the SDK's state, settings and files.
func (h *Harness) Context() context.Context { return pluginwire.WithHost(h.t.Context(), h.serve) }

// Log returns the lines so far, each as "level: message".
func (h *Harness) Log() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.log[:len(h.log):len(h.log)]
}

// Action validates a config, which holds no templates, and runs the action.
func (h *Harness) Action(node, config, input string) (output string, err error) {
	return h.call(node, config, input, func(ctx context.Context, input map[string]any) (any, error) {
		return h.plugin.ExecuteAction(ctx, node, []byte(config), input)
	})
}

// Tool validates a config, and calls the tool with a model's arguments.
func (h *Harness) Tool(node, config, args string) (result string, err error) {
	return h.call(node, config, "{}", func(ctx context.Context, input map[string]any) (any, error) {
		return h.plugin.ExecuteTool(ctx, node, []byte(config), []byte(args), input)
	})
}

func (h *Harness) call(node, config, inputText string, run func(context.Context, map[string]any) (any, error)) (string, error) {
	input, err := pluginwire.DecodeInput([]byte(inputText))
	if err == nil {
		err = h.plugin.ValidateConfig(h.Context(), node, []byte(config))
	}
	if err != nil {
		return "", err
	}
	result, err := run(h.Context(), input)
	if err != nil {
		return "", err
	}
	text, err := pluginwire.Encode(result)
	return strings.TrimSpace(string(text)), err
}

func (h *Harness) serve(_ context.Context, method string, params json.RawMessage, data []byte) (json.RawMessage, []byte, error) {
	var p struct {
		pluginsdk.File
		Key, Level, Message string
		Value               json.RawMessage
	}
	if err := json.Unmarshal(params, &p); err != nil {
		return nil, nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	result := json.RawMessage("null")
	switch method {
	case "state.get":
		if kept := h.state[p.Key]; kept != nil {
			result = kept
		}
	case "state.set":
		h.state[p.Key] = p.Value
	case "settings.all":
		result = []byte(h.Settings)
	case "log":
		h.log = append(h.log, p.Level+": "+p.Message)
	case "file.save":
		p.ID, p.Size, p.SHA256 = rand.Text(), int64(len(data)), fmt.Sprintf("%x", sha256.Sum256(data))
		h.files[p.ID] = data
		handle, err := json.Marshal(p.File)
		return handle, nil, err
	case "file.read":
		content, saved := h.files[p.ID]
		if !saved {
			return nil, nil, errors.New("there is no such file")
		}
		return result, content, nil
	}
	return result, nil, nil
}
