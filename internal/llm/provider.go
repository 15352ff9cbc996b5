package llm

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Provider is a server of models, and the key to it.
type Provider struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	BaseURL string `json:"base_url"`
	APIKey  string `json:"api_key"`
	// Model is used by the nodes that name none.
	Model   string `json:"model"`
	Default bool   `json:"default"`
}

// ProviderType is a kind of provider.
type ProviderType struct {
	Type     string `json:"type"`
	Label    string `json:"label"`
	BaseURL  string `json:"base_url" doc:"Used when a provider gives none"`
	NeedsKey bool   `json:"needs_key"`
}

const (
	typeOpenAI    = "openai"
	typeAnthropic = "anthropic"
	typeCustom    = "custom"
)

// Types lists the kinds of provider. All but Anthropic speak OpenAI's Chat Completions.
var Types = []ProviderType{
	{typeOpenAI, "OpenAI", "https://api.openai.com/v1", true},
	{typeAnthropic, "Anthropic", "https://api.anthropic.com", true},
	{"gemini", "Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", true},
	{"openrouter", "OpenRouter", "https://openrouter.ai/api/v1", true},
	{"ollama", "Ollama", "http://localhost:11434/v1", false},
	{"lmstudio", "LM Studio", "http://localhost:1234/v1", false},
	{typeCustom, "Another OpenAI-compatible server", "", false},
}

var validProviderName = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9._-]{0,63}$`)

// Normalize checks a provider as a person typed it, and fills in its address.
func (p Provider) Normalize() (Provider, error) {
	i := slices.IndexFunc(Types, func(t ProviderType) bool { return t.Type == p.Type })
	p.APIKey, p.Model = strings.TrimSpace(p.APIKey), strings.TrimSpace(p.Model)
	switch {
	case !validProviderName.MatchString(p.Name):
		return p, errors.New("a provider's name has up to 64 letters, digits, dots, dashes and underscores, and starts with a letter or digit")
	case i < 0:
		return p, fmt.Errorf("there is no type of provider %q; use custom for an OpenAI-compatible server", p.Type)
	case strings.ContainsFunc(p.APIKey, unicode.IsControl):
		return p, errors.New("the key must be one line")
	}
	u, err := url.Parse(cmp.Or(strings.TrimSpace(p.BaseURL), Types[i].BaseURL))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return p, errors.New("the base URL must be an address such as https://example.com/v1, with no password or query in it")
	}
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/chat/completions")
	if p.Type == typeAnthropic {
		u.Path = strings.TrimSuffix(strings.TrimSuffix(u.Path, "/messages"), "/v1")
	} else if u.Path == "" && strings.HasSuffix(Types[i].BaseURL, "/v1") {
		u.Path = "/v1"
	}
	p.BaseURL = u.String()
	return p, nil
}

// EnvironmentName is the name of the provider that the settings supply.
const EnvironmentName = "environment"

// Settings describe an OpenAI-compatible provider.
type Settings struct {
	BaseURL string `yaml:"base_url"`
	Model   string `yaml:"model"`
	APIKey  string `yaml:"api_key"`
}

func (s Settings) provider() (Provider, error) {
	p := Provider{Name: EnvironmentName, Type: typeCustom, BaseURL: s.BaseURL, APIKey: s.APIKey, Model: s.Model}
	if address := strings.TrimRight(s.BaseURL, "/"); address == "" && s.APIKey != "" || address == Types[0].BaseURL {
		p.Type = typeOpenAI
	}
	return p.Normalize()
}
