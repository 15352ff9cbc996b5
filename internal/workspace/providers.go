package workspace

import (
	"context"
	"net/url"

	"github.com/emerald-flow/emerald/internal/llm"
	"github.com/emerald-flow/emerald/internal/store"
)

// AI is the operations on the providers of language models.
type AI struct{ Providers *llm.Providers }

// Provider is a provider without its key, which nothing returns.
type Provider struct {
	Name    string `json:"name" doc:"What a node's providerId holds"`
	Type    string `json:"type"`
	BaseURL string `json:"base_url"`
	Model   string `json:"model"`
	HasKey  bool   `json:"has_key"`
	Default bool   `json:"default"`
	Source  string `json:"source" enum:"stored,environment"`
}

// ProviderForm is a provider as it is typed in.
type ProviderForm struct {
	Type    string  `json:"type"`
	BaseURL string  `json:"base_url,omitempty" doc:"Left out, the type's own"`
	APIKey  *string `json:"api_key,omitempty" doc:"Left out, the stored key stays, unless the server is another; empty removes it"`
	Model   string  `json:"model,omitempty" doc:"For the nodes that name none"`
	Default bool    `json:"default,omitempty"`
}

// ProviderTest says whether a provider works.
type ProviderTest struct {
	OK     bool     `json:"ok"`
	Error  string   `json:"error,omitempty"`
	Models []string `json:"models"`
}

// List lists the providers.
func (a AI) List() []Provider {
	return mapped(a.Providers.List(), func(p llm.Provider) Provider {
		view := Provider{p.Name, p.Type, p.BaseURL, p.Model, p.APIKey != "", p.Default, "stored"}
		if p.Name == llm.EnvironmentName {
			view.Source = "environment"
		}
		return view
	})
}

func (a AI) find(name string) (llm.Provider, error) {
	p, err := a.Providers.Find(name)
	if err != nil {
		return p, errorOf(store.ErrNotFound, "%v", err)
	}
	return p, nil
}

// complete checks a form. A stored key is never sent to a server that it was not given for.
func (a AI) complete(name string, form ProviderForm) (llm.Provider, error) {
	p := llm.Provider{Name: name, Type: form.Type, BaseURL: form.BaseURL, Model: form.Model, Default: form.Default}
	if form.APIKey != nil {
		p.APIKey = *form.APIKey
	}
	p, err := p.Normalize()
	if err != nil {
		return p, invalid("%v", err)
	}
	if stored, _ := a.Providers.Find(name); form.APIKey == nil && stored.APIKey != "" {
		if originOf(stored.BaseURL) != originOf(p.BaseURL) {
			return p, invalid("the address is another server's, so enter the key again")
		}
		p.APIKey = stored.APIKey
	}
	return p, nil
}

func originOf(normalized string) string {
	u, _ := url.Parse(normalized)
	return u.Scheme + "://" + u.Host
}

var errSuppliedProvider = errorOf(store.ErrConflict, "the name %s is kept for the provider that the EMERALD_LLM_* variables supply; change it there", llm.EnvironmentName)

// Save adds or replaces a provider.
func (a AI) Save(name string, form ProviderForm) error {
	if name == llm.EnvironmentName {
		return errSuppliedProvider
	}
	p, err := a.complete(name, form)
	if err != nil {
		return err
	}
	return a.Providers.Save(p)
}

// Delete removes a provider.
func (a AI) Delete(name string) error {
	if name == llm.EnvironmentName {
		return errSuppliedProvider
	}
	return named(a.Providers.Delete(name), "AI provider", name)
}

// Test tries a provider as it is stored or, given a form, as it would be saved.
func (a AI) Test(ctx context.Context, name string, form *ProviderForm) (test ProviderTest, err error) {
	p, err := a.find(name)
	if form != nil {
		p, err = a.complete(name, *form)
	}
	if err != nil {
		return test, err
	}
	var failure error
	if test.Models, failure = a.Providers.Test(ctx, p); failure != nil {
		test.Error = failure.Error()
	}
	test.OK = failure == nil
	return test, nil
}

// Models lists a provider's models.
func (a AI) Models(ctx context.Context, name string) ([]string, error) {
	p, err := a.find(name)
	if err != nil {
		return nil, err
	}
	models, err := a.Providers.Models(ctx, p)
	if err != nil {
		return nil, invalid("%v", err)
	}
	return models, nil
}
