package secrets

import (
	"maps"
	"regexp"
	"slices"
	"sync"
)

// ValidName matches the names that templates can write as secret.name.
var ValidName = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_]{0,99}$`)

// recentLimit bounds how many values, beyond the current secrets, the log still masks.
const recentLimit = 256

// Vault holds the secrets' values in memory. Those from the environment win
// over stored ones.
type Vault struct {
	environment map[string]string

	mu     sync.RWMutex
	stored map[string]string
	recent []string
	masker *Masker // nil when stale
}

// NewVault starts with the secrets that the environment supplies.
func NewVault(environment map[string]string) *Vault {
	return &Vault{environment: environment, stored: map[string]string{}}
}

// Get returns a secret's value.
func (v *Vault) Get(name string) (string, bool) {
	if secret, ok := v.environment[name]; ok {
		return secret, true
	}
	v.mu.RLock()
	defer v.mu.RUnlock()
	secret, ok := v.stored[name]
	return secret, ok
}

// Has reports whether a secret exists.
func (v *Vault) Has(name string) bool {
	_, ok := v.Get(name)
	return ok
}

// FromEnvironment lists the names that the environment supplies.
func (v *Vault) FromEnvironment() []string { return slices.Sorted(maps.Keys(v.environment)) }

// Set adds or replaces a stored secret.
func (v *Vault) Set(name, secret string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.remember(v.stored[name])
	v.stored[name], v.masker = secret, nil
}

// Delete removes a stored secret.
func (v *Vault) Delete(name string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.remember(v.stored[name])
	delete(v.stored, name)
}

// Remember has Masker hide further values for a while, such as those that a
// run computed from a secret and is about to hand to a plugin.
func (v *Vault) Remember(values []string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, secret := range values {
		v.remember(secret)
	}
}

func (v *Vault) remember(secret string) {
	if secret != "" && !slices.Contains(v.recent, secret) {
		v.recent, v.masker = append(v.recent[max(0, len(v.recent)-recentLimit+1):], secret), nil
	}
}

// Masker hides every value that the vault knows. It is for text that belongs
// to no one run, such as the log.
func (v *Vault) Masker() *Masker {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.masker == nil {
		all := slices.AppendSeq(slices.Clone(v.recent), maps.Values(v.stored))
		v.masker = NewMasker(slices.AppendSeq(all, maps.Values(v.environment)))
	}
	return v.masker
}

// Mask masks text with Masker.
func (v *Vault) Mask(text string) string { return v.Masker().Text(text) }
