package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/store"
)

const maxSecretBytes = 64 << 10

// Secret is a secret without its value, which nothing returns.
type Secret struct {
	Name      string    `json:"name"`
	Source    string    `json:"source" enum:"stored,environment"`
	UpdatedAt time.Time `json:"updated_at,omitzero" required:"false"`
}

func secretLabel(name string) string { return "secret " + name }

func (w *Workspace) loadSecrets(ctx context.Context) error {
	stored, err := w.Store.Secrets(ctx)
	for _, secret := range stored {
		text, err := w.Key.Open(secret.Sealed, secretLabel(secret.Name))
		if err != nil {
			return fmt.Errorf("open the secret %q: %w", secret.Name, err)
		}
		w.Vault.Set(secret.Name, string(text))
	}
	return err
}

// Secrets lists the secrets by name.
func (w *Workspace) Secrets(ctx context.Context) ([]Secret, error) {
	stored, err := w.Store.Secrets(ctx)
	supplied := w.Vault.FromEnvironment()
	list := mapped(supplied, func(name string) Secret { return Secret{Name: name, Source: "environment"} })
	for _, secret := range stored {
		if !slices.Contains(supplied, secret.Name) {
			list = append(list, Secret{secret.Name, "stored", secret.UpdatedAt.Std()})
		}
	}
	slices.SortFunc(list, func(a, b Secret) int { return strings.Compare(a.Name, b.Name) })
	return list, err
}

// SetSecret adds or replaces a secret.
func (w *Workspace) SetSecret(name, text string) error {
	switch {
	case !secrets.ValidName.MatchString(name):
		return invalid("a secret's name has up to 100 letters, digits and underscores, and does not start with a digit")
	case text == "" || len(text) > maxSecretBytes:
		return invalid("a secret's value must have from 1 byte to %d KB", maxSecretBytes>>10)
	}
	return w.changeSecret(name, func() error {
		err := w.Store.SaveSecret(name, w.Key.Seal([]byte(text), secretLabel(name)))
		if err == nil {
			w.Vault.Set(name, text)
		}
		return err
	})
}

// DeleteSecret removes a secret. Runs that used it stay masked.
func (w *Workspace) DeleteSecret(name string) error {
	return w.changeSecret(name, func() error {
		err := w.Store.DeleteSecret(name)
		if err == nil {
			w.Vault.Delete(name)
		}
		return named(err, "secret", name)
	})
}

func (w *Workspace) changeSecret(name string, change func() error) error {
	if slices.Contains(w.Vault.FromEnvironment(), name) {
		return errorOf(store.ErrConflict, "this secret comes from the variable EMERALD_SECRET_%s; change it there", strings.ToUpper(name))
	}
	w.publishing.Lock()
	defer w.publishing.Unlock()
	err := change()
	if err == nil {
		w.updateTriggers() // plugins hold the rendered configs of their triggers
	}
	return err
}
