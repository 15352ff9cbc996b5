package store

import (
	"context"

	"github.com/emerald-flow/emerald/internal/journal"
)

// User is an account.
type User struct {
	Name, Role, PasswordHash string
}

// HasUsers reports whether any account exists.
func (s *Store) HasUsers(ctx context.Context) (bool, error) {
	return one(ctx, s, column[bool], `SELECT EXISTS (SELECT 1 FROM users)`)
}

// CreateFirstUser adds an account. It is a conflict if there already is one.
func (s *Store) CreateFirstUser(u User) error {
	return s.change(ErrConflict, `INSERT INTO users SELECT ?, ?, ?, ? WHERE NOT EXISTS (SELECT 1 FROM users)`,
		u.Name, u.Role, u.PasswordHash, journal.Now())
}

// User finds an account by its name, in any case.
func (s *Store) User(ctx context.Context, name string) (User, error) {
	return one(ctx, s, func(u *User) []any { return []any{&u.Name, &u.Role, &u.PasswordHash} },
		`SELECT name, role, password_hash FROM users WHERE name = ?`, name)
}

// Credential is a session or an API token. Only the hash of its secret is stored.
type Credential struct {
	ID, Kind, Owner, Role, Name string
	CreatedAt, ExpiresAt        journal.Time
}

const credentialQuery = `SELECT id, kind, owner, role, name, created_at, expires_at FROM credentials`

func credentialFields(c *Credential) []any {
	return []any{&c.ID, &c.Kind, &c.Owner, &c.Role, &c.Name, &c.CreatedAt, &c.ExpiresAt}
}

// AddCredential stores a credential under its secret.
func (s *Store) AddCredential(secret string, c Credential) error {
	return s.exec(`INSERT INTO credentials VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
		hash(secret), c.ID, c.Kind, c.Owner, c.Role, c.Name, c.CreatedAt, c.ExpiresAt)
}

// Credential finds the unexpired credential that has a secret.
func (s *Store) Credential(ctx context.Context, secret string) (Credential, error) {
	return one(ctx, s, credentialFields, credentialQuery+` WHERE hash = ? AND (expires_at = 0 OR expires_at > ?)`, hash(secret), journal.Now())
}

// Credentials lists those of one kind, oldest first.
func (s *Store) Credentials(ctx context.Context, kind string) ([]Credential, error) {
	return all(ctx, s, credentialFields, credentialQuery+` WHERE kind = ? ORDER BY created_at`, kind)
}

// DeleteCredential revokes a credential.
func (s *Store) DeleteCredential(kind, id string) error {
	return s.change(ErrNotFound, `DELETE FROM credentials WHERE kind = ? AND id = ?`, kind, id)
}

// Secret is a stored secret.
type Secret struct {
	Name      string
	Sealed    []byte
	UpdatedAt journal.Time
}

// Secrets lists the stored secrets by name.
func (s *Store) Secrets(ctx context.Context) ([]Secret, error) {
	return all(ctx, s, func(x *Secret) []any { return []any{&x.Name, &x.Sealed, &x.UpdatedAt} }, `SELECT * FROM secrets ORDER BY name`)
}

// SaveSecret adds or replaces a secret.
func (s *Store) SaveSecret(name string, sealed []byte) error {
	return s.exec(`INSERT OR REPLACE INTO secrets VALUES (?, ?, ?)`, name, sealed, journal.Now())
}

// DeleteSecret removes a secret.
func (s *Store) DeleteSecret(name string) error {
	return s.change(ErrNotFound, `DELETE FROM secrets WHERE name = ?`, name)
}
