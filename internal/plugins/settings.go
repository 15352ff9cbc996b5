package plugins

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

// settings lays a plugin's stored values over its defaults, and the server's variables over those.
type settings struct {
	stored *table

	mu      sync.Mutex
	fields  []nodespec.Field
	secrets []string
}

func (s *settings) declare(fields []nodespec.Field) error {
	s.mu.Lock()
	s.fields = fields
	s.mu.Unlock()
	return s.hideSecrets()
}

// field judges a key that the manifest does not have by its name.
func (s *settings) field(key string) nodespec.Field {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at := slices.IndexFunc(s.fields, func(f nodespec.Field) bool { return f.Name == key }); at >= 0 {
		return s.fields[at]
	}
	return nodespec.Field{Name: key, Type: nodespec.JSON, Secret: driver.InferContext(nodespec.Field{Name: key, Type: nodespec.String}).Secret}
}

var notInVariable = regexp.MustCompile(`[^A-Z0-9]+`)

func (s *settings) variable(key string) string {
	return notInVariable.ReplaceAllString(strings.ToUpper("EMERALD_PLUGIN_"+s.stored.plugin+"_"+key), "_")
}

func (s *settings) All() (value.Value, error) {
	stored, err := s.stored.All()
	s.mu.Lock()
	defer s.mu.Unlock()
	var defaults, supplied value.Builder
	for _, field := range s.fields {
		if field.Default != nil {
			defaults.Set(field.Name, value.Trusted(string(field.Default)))
		}
		if text := os.Getenv(s.variable(field.Name)); text != "" {
			supplied.Set(field.Name, ParseSetting(field, text))
		}
	}
	return value.Merge(defaults.Value(), stored, supplied.Value()), err
}

// ParseSetting reads text as the field's type would have it.
func ParseSetting(field nodespec.Field, text string) value.Value {
	if parsed, err := value.Parse([]byte(text)); err == nil && !field.Type.IsText() && !field.Secret {
		return parsed
	}
	return value.String(text)
}

func (s *settings) Get(key string) (value.Value, error) {
	all, err := s.All()
	return all.Get(key), err
}

func (s *settings) check(key string, v value.Value) error {
	field := s.field(key)
	if os.Getenv(s.variable(key)) != "" {
		return invalid("%s comes from the variable %s; change it there", key, s.variable(key))
	}
	if err := field.Check(v.JSON()); err != nil && v.Kind() != value.KindNull {
		return invalid("%s %v", key, err)
	}
	return nil
}

func (s *settings) Set(key string, v value.Value) error {
	if err := s.check(key, v); err != nil {
		return err
	}
	if err := s.stored.Set(key, v); err != nil {
		return err
	}
	return s.hideSecrets()
}

// hideSecrets has the server mask each secret value. A manifest's default is none.
func (s *settings) hideSecrets() error {
	all, err := s.All()
	var secrets []string
	for key, v := range all.Members() {
		if field := s.field(key); field.Secret && v.Kind() == value.KindString && v.Text() != "" && v.JSON() != string(field.Default) {
			secrets = append(secrets, v.Text())
			s.stored.opts.Hide(s.stored.label(key), v.Text())
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.secrets = secrets
	return err
}

// conceal has a run mask the secrets, since the plugin may return them.
func (s *settings) conceal(run catalog.Runtime) {
	s.mu.Lock()
	secrets := s.secrets
	s.mu.Unlock()
	for _, secret := range secrets {
		run.Conceal(secret)
	}
}

// PluginSettings is a plugin's form, and what is in it.
type PluginSettings struct {
	Fields     []nodespec.Field `json:"fields"`
	Values     value.Value      `json:"values" doc:"An object, with defaults and without secrets"`
	SecretsSet []string         `json:"secrets_set" doc:"The keys of the secrets that have a value"`
}

// Settings returns no secret's value.
func (h *Host) Settings(id string) (PluginSettings, error) {
	f, err := h.find(id)
	if err != nil {
		return PluginSettings{}, err
	}
	s, view := h.ledger(id).settings, PluginSettings{Fields: f.Settings}
	all, err := s.All()
	var shown value.Builder
	for key, v := range all.Members() {
		if !s.field(key).Secret {
			shown.Set(key, v)
		} else if v.Text() != "" {
			view.SecretsSet = append(view.SecretsSet, key)
		}
	}
	view.Values = shown.Value()
	return view, err
}

// Configure sets the keys of an object, and leaves the others. Null restores a
// default. A plugin that cannot take a change as it runs is restarted.
func (h *Host) Configure(ctx context.Context, id string, changes value.Value) error {
	h.managing.Lock()
	defer h.managing.Unlock()
	f, err := h.find(id)
	if err != nil {
		return err
	} else if changes.Kind() != value.KindObject {
		return invalid("the settings must be an object, not %s", changes.Kind())
	}
	s := h.ledger(id).settings
	for key, v := range changes.Members() {
		if err := s.check(key, v); err != nil {
			return err
		}
	}
	before, err := s.All()
	restart := false
	for key, v := range changes.Members() {
		if err == nil {
			err = s.Set(key, v)
		}
		if now, _ := s.Get(key); err == nil && now.JSON() != before.Get(key).JSON() {
			restart = restart || !h.reconfigure(ctx, f, key, now)
			h.announceSetting(id, key, now)
		}
	}
	if restart {
		h.reload(ctx, id)
	}
	return err
}

// reconfigure reports whether the plugin needs no restart.
func (h *Host) reconfigure(ctx context.Context, f found, key string, setting value.Value) bool {
	p := h.mainPart(f.ID)
	if p == nil || f.format != CortexPrism {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, h.timing.start)
	defer cancel()
	taken, err := invoke(ctx, p, func(ctx context.Context, run *running) (bool, error) {
		if extension, ok := run.Instance.(driver.Extension); ok {
			return extension.Reconfigure(ctx, key, setting)
		}
		return false, nil
	})
	if err != nil {
		p.log.Warn("plugin did not take a setting", "error", err.Error())
	}
	return taken
}
