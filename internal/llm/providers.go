package llm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/value"
)

// settingName is where the stored providers are, sealed as one list.
const settingName = "llm providers"

// Providers holds the stored providers and the one from the settings.
type Providers struct {
	store    *store.Store
	key      *secrets.Key
	http     *http.Client
	supplied []Provider

	mu     sync.Mutex
	stored []Provider
}

// Open reads the stored providers. Requests to models go through the client.
func Open(ctx context.Context, db *store.Store, key *secrets.Key, client *http.Client, settings Settings) (*Providers, error) {
	ps := &Providers{store: db, key: key, http: bounded(client)}
	if settings != (Settings{}) {
		p, err := settings.provider()
		if err != nil {
			return nil, fmt.Errorf("EMERALD_LLM_BASE_URL and EMERALD_LLM_API_KEY: %w", err)
		}
		ps.supplied = []Provider{p}
	}
	data, err := db.Setting(ctx, settingName)
	if errors.Is(err, store.ErrNotFound) {
		return ps, nil
	}
	if err == nil {
		data, err = key.Open(data, settingName)
	}
	if err == nil {
		err = value.Decode(value.Trusted(string(data)), &ps.stored)
	}
	if err != nil {
		return nil, fmt.Errorf("read the AI providers: %w", err)
	}
	return ps, nil
}

// List returns the providers. The default is the one marked so, or else the
// settings' one, or else the oldest.
func (ps *Providers) List() []Provider {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	all := slices.Concat(ps.supplied, ps.stored)
	if len(all) > 0 && !slices.ContainsFunc(all, func(p Provider) bool { return p.Default }) {
		all[0].Default = true
	}
	return all
}

// Find returns the provider of a name, or the default one for a blank.
func (ps *Providers) Find(name string) (Provider, error) {
	var names []string
	for _, p := range ps.List() {
		if p.Name == name || name == "" && p.Default {
			return p, nil
		}
		names = append(names, p.Name)
	}
	if names == nil {
		return Provider{}, errors.New("no AI provider is set up; add one under Settings > AI, or set EMERALD_LLM_BASE_URL and EMERALD_LLM_MODEL")
	}
	return Provider{}, fmt.Errorf("there is no AI provider %q; the providers are %s", name, strings.Join(names, ", "))
}

// Save adds or replaces a normalized provider.
func (ps *Providers) Save(p Provider) error {
	return ps.change(func(stored []Provider) ([]Provider, error) {
		for i := range stored {
			stored[i].Default = stored[i].Default && !p.Default
		}
		if i := indexOf(stored, p.Name); i >= 0 {
			return slices.Replace(stored, i, i+1, p), nil
		}
		return append(stored, p), nil
	})
}

// Delete removes a stored provider. It is store.ErrNotFound if there is none.
func (ps *Providers) Delete(name string) error {
	return ps.change(func(stored []Provider) ([]Provider, error) {
		if i := indexOf(stored, name); i >= 0 {
			return slices.Delete(stored, i, i+1), nil
		}
		return nil, store.ErrNotFound
	})
}

func indexOf(providers []Provider, name string) int {
	return slices.IndexFunc(providers, func(p Provider) bool { return p.Name == name })
}

func (ps *Providers) change(edit func([]Provider) ([]Provider, error)) error {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	stored, err := edit(slices.Clone(ps.stored))
	if err != nil {
		return err
	}
	encoded, err := value.Of(stored)
	if err == nil {
		err = ps.store.SaveSetting(settingName, ps.key.Seal([]byte(encoded.JSON()), settingName))
	}
	if err == nil {
		ps.stored = stored
	}
	return err
}
