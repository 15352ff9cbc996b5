package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"github.com/emerald-flow/emerald/internal/llm"
	"github.com/emerald-flow/emerald/internal/plugins"
	"github.com/emerald-flow/emerald/pkg/nodespec"
	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"
)

const envPrefix = "EMERALD_"

// settings come from flags, then variables, then the file. A key such as
// max_queued is the variable EMERALD_MAX_QUEUED.
type settings struct {
	Host          string `yaml:"host"`
	Port          int    `yaml:"port"`
	PublicURL     string `yaml:"public_url"`
	DataDir       string `yaml:"data_dir"`
	DatabaseURL   string `yaml:"database_url"`
	EncryptionKey string `yaml:"encryption_key"`
	AdminToken    string `yaml:"admin_token"`
	PluginsDir    string `yaml:"plugins_dir"`
	SkillsDir     string `yaml:"skills_dir"`

	LLM          llm.Settings          `yaml:"llm"`
	AgentPlugins plugins.AgentSettings `yaml:"agent_plugins"`
	AllowPrivate []string              `yaml:"allow_private"`

	MaxRunning int  `yaml:"max_running"`
	MaxQueued  int  `yaml:"max_queued"`
	MaxBodyMB  int  `yaml:"max_body_mb"`
	MaxFileMB  int  `yaml:"max_file_mb"`
	KeepRuns   int  `yaml:"keep_runs"`
	KeepFor    span `yaml:"keep_for"`
	PruneEvery span `yaml:"prune_every"`
	StopGrace  span `yaml:"stop_grace"`

	// private lists where the server's own secrets lie, which plugins are kept from.
	private []string
}

// span is a length of time, written as in a pipeline.
type span struct{ time.Duration }

func (s *span) UnmarshalText(text []byte) error {
	parsed, err := nodespec.ParseSpan(string(text))
	s.Duration = parsed.Duration()
	return err
}

func loadSettings(cmd *cobra.Command) (*settings, error) {
	home, _ := os.UserHomeDir() // without one, the data folder is in the working directory
	s := &settings{
		Host: "127.0.0.1", Port: 8080, DataDir: cmp.Or(os.Getenv(envPrefix+"DATA_DIR"), filepath.Join(home, ".emerald")),
		AgentPlugins: plugins.AgentSettings{AutoDiscover: true, SkillsEnabled: true, MCPEnabled: true},
		MaxRunning:   1000, MaxQueued: 100_000, MaxBodyMB: 32, MaxFileMB: 2048,
		KeepRuns: 1_000_000, KeepFor: span{30 * 24 * time.Hour}, PruneEvery: span{30 * time.Second}, StopGrace: span{30 * time.Second},
	}
	file, _ := cmd.Flags().GetString("config") // the root declares it
	err := s.readFile(cmp.Or(file, os.Getenv(envPrefix+"CONFIG")))
	if err == nil {
		err = readEnvironment(envPrefix, reflect.ValueOf(s).Elem())
	}
	if err = cmp.Or(err, s.check()); err != nil {
		return nil, wrongCall{err}
	}
	s.private = append(s.private, s.DataDir)
	s.AgentPlugins.DataRoot = cmp.Or(s.AgentPlugins.DataRoot, filepath.Join(s.DataDir, "agent-plugins"))
	return s, nil
}

func (s *settings) readFile(named string) error {
	path := cmp.Or(named, filepath.Join(s.DataDir, "config.yaml"))
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && named == "" {
		return nil
	} else if err != nil {
		return fmt.Errorf("read the settings: %w", err)
	}
	s.private = append(s.private, path)
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(s); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func readEnvironment(prefix string, target reflect.Value) error {
	for field, v := range target.Fields() {
		name := prefix + strings.ToUpper(field.Tag.Get("yaml"))
		var err error
		switch text := os.Getenv(name); {
		case !field.IsExported():
		case v.Kind() == reflect.Struct && field.Type != reflect.TypeFor[span]():
			if err := readEnvironment(name+"_", v); err != nil {
				return err
			}
		case text == "":
		case v.Kind() == reflect.String:
			v.SetString(text)
		case v.Kind() == reflect.Slice && !strings.HasPrefix(text, "["):
			v.Set(reflect.ValueOf(strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })))
		default:
			err = yaml.Unmarshal([]byte(text), v.Addr().Interface())
		}
		if _, mistyped := errors.AsType[*yaml.TypeError](err); mistyped {
			return fmt.Errorf("%s: %q is not a value of type %s", name, os.Getenv(name), field.Type)
		} else if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (s *settings) check() error {
	switch public, err := url.Parse(s.PublicURL); {
	case s.PublicURL != "" && (err != nil || public.Host == "" || public.Scheme != "http" && public.Scheme != "https"):
		return fmt.Errorf("EMERALD_PUBLIC_URL must be an address such as https://example.com/emerald, not %q", s.PublicURL)
	case s.DatabaseURL != "":
		return errors.New("EMERALD_DATABASE_URL is set, but this version stores its data in SQLite only; unset it")
	case s.MaxRunning < 1 || s.MaxBodyMB < 1 || s.MaxFileMB < 1 || s.PruneEvery.Duration <= 0:
		return errors.New("EMERALD_MAX_RUNNING, EMERALD_MAX_BODY_MB, EMERALD_MAX_FILE_MB and EMERALD_PRUNE_EVERY must be above 0")
	case s.MaxQueued < 0 || s.KeepRuns < 0:
		return errors.New("EMERALD_MAX_QUEUED and EMERALD_KEEP_RUNS cannot be negative")
	}
	return nil
}

// secretsFromEnvironment reads EMERALD_SECRET_<NAME>.
func secretsFromEnvironment() map[string]string {
	found := map[string]string{}
	for _, entry := range os.Environ() {
		if rest, ok := strings.CutPrefix(entry, envPrefix+"SECRET_"); ok {
			name, secret, _ := strings.Cut(rest, "=")
			found[strings.ToLower(name)] = secret
		}
	}
	return found
}
