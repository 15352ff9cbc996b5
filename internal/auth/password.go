package auth

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"hash/maphash"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/argon2"
)

// Argon2id with OWASP's parameters, which the stored form records.
const (
	argonMemoryKB = 19 * 1024
	argonPasses   = 2
	argonKeySize  = 32
)

// hashing lets one hash run at a time, so that a flood of sign-ins takes neither memory nor every core.
var hashing sync.Mutex

func hashPassword(password string) string { return hashWith(password, []byte(rand.Text())) }

func hashWith(password string, salt []byte) string {
	hashing.Lock()
	defer hashing.Unlock()
	sum, encode := argon2.IDKey([]byte(password), salt, argonPasses, argonMemoryKB, 1, argonKeySize), base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf("$argon2id$v=%d$m=%d,t=%d,p=1$%s$%s", argon2.Version, argonMemoryKB, argonPasses, encode(salt), encode(sum))
}

// checkPassword takes as long for an unknown user, whose stored hash is empty.
func checkPassword(password, stored string) bool {
	var salt []byte
	if parts := strings.Split(stored, "$"); len(parts) > 2 {
		salt, _ = base64.RawStdEncoding.DecodeString(parts[len(parts)-2]) // a damaged salt matches nothing
	}
	return same(hashWith(password, salt), stored)
}

const triesPerMinute = 10

// throttle counts tries by name, in a table whose size no caller can raise.
type throttle struct {
	mu    sync.Mutex
	since time.Time
	tries [4096]int
}

var throttleSeed = maphash.MakeSeed()

func (t *throttle) count(name string) *int {
	return &t.tries[maphash.String(throttleSeed, name)%uint64(len(t.tries))]
}

func (t *throttle) allow(name string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.since) > time.Minute {
		t.since = time.Now()
		clear(t.tries[:])
	}
	*t.count(name)++
	return *t.count(name) <= triesPerMinute
}

func (t *throttle) forgive(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	*t.count(name) = 0
}
