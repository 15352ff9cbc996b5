package pluginsdk

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"strings"

	"github.com/emerald-flow/emerald/internal/pluginwire"
)

func callHost[R, P any](ctx context.Context, method string, params P, data []byte) (result R, answer []byte, err error) {
	host := pluginwire.HostOf(ctx)
	if link := served.Load(); host == nil && link != nil {
		host = link.call
	} else if host == nil {
		return result, nil, errors.New("there is no server: call Serve first, or use the context of a plugintest.Harness")
	}
	encoded, err := pluginwire.Encode(params)
	if err == nil {
		encoded, answer, err = host(ctx, method, encoded, data)
	}
	if err == nil {
		err = json.Unmarshal(encoded, &result)
	}
	return result, answer, err
}

type entry[T any] struct {
	Key   string `json:"key"`
	Value T      `json:"value"`
}

// GetState reads a value that the plugin has kept. It is the zero value if there is none.
func GetState[T any](ctx context.Context, key string) (T, error) {
	v, _, err := callHost[T](ctx, "state.get", entry[*T]{Key: key}, nil)
	return v, err
}

// SetState keeps a value as JSON. It is on disk when this returns, and outlasts restarts and updates.
func SetState[T any](ctx context.Context, key string, v T) error {
	_, _, err := callHost[struct{}](ctx, "state.set", entry[T]{key, v}, nil)
	return err
}

// DeleteState removes a kept value.
func DeleteState(ctx context.Context, key string) error { return SetState[*struct{}](ctx, key, nil) }

// Settings decodes the plugin's settings as they are now, secrets too, into a struct or a map.
func Settings[T any](ctx context.Context) (T, error) {
	settings, _, err := callHost[T](ctx, "settings.all", struct{}{}, nil)
	return settings, err
}

// DataDir is a folder that the plugin may create and write to, and that goes when the plugin is removed.
func DataDir() string { return os.Getenv(pluginwire.DataDirVariable) }

// File is a handle to bytes that the server keeps for a run. It may stand in a config and in a result.
type File struct {
	ID     string `json:"$file"`
	Name   string `json:"name"`
	Type   string `json:"type"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// SaveFile stores bytes for the run that ctx belongs to.
func SaveFile(ctx context.Context, name, mediaType string, content []byte) (File, error) {
	file, _, err := callHost[File](ctx, "file.save", File{Name: name, Type: mediaType}, content)
	return file, err
}

// ReadFile returns the bytes of a file of the run that ctx belongs to.
func ReadFile(ctx context.Context, file File) ([]byte, error) {
	_, content, err := callHost[struct{}](ctx, "file.read", file, nil)
	return content, err
}

// Logger returns a logger whose lines show on the plugin's page, with secrets masked.
func Logger(ctx context.Context) *slog.Logger {
	return slog.New(slog.NewJSONHandler(logWriter{context.WithoutCancel(ctx)}, &slog.HandlerOptions{Level: slog.LevelDebug}))
}

// logWriter gets one record in each Write.
type logWriter struct{ ctx context.Context }

func (w logWriter) Write(record []byte) (int, error) {
	var line struct{ Level, Msg string }
	var attributes map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(record, &line), json.Unmarshal(record, &attributes)); err != nil {
		return 0, err
	}
	for _, key := range []string{slog.TimeKey, slog.LevelKey, slog.MessageKey} {
		delete(attributes, key)
	}
	if rest, err := pluginwire.Encode(attributes); err == nil && len(attributes) > 0 {
		line.Msg += " " + strings.TrimSpace(string(rest))
	}
	_, _, err := callHost[struct{}](w.ctx, "log", map[string]string{"level": strings.ToLower(line.Level), "message": line.Msg}, nil)
	return len(record), err
}
