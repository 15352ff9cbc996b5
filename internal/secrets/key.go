// Package secrets seals what is stored, keeps the named secrets, and masks
// their values in whatever leaves the server.
package secrets

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"

	"golang.org/x/crypto/chacha20poly1305"
)

const minKeyLength = 32

// Key is the server's one key, from which a subkey is derived for each use.
type Key struct {
	// The extended nonce is safe to pick at random for any number of messages.
	aead            cipher.AEAD
	signing, stream []byte
}

// NewKeyText returns text from which to make a key.
func NewKeyText() string { return rand.Text() + rand.Text() }

// NewKey makes a key from any text of 32 characters or more.
func NewKey(text string) (*Key, error) {
	if len(text) < minKeyLength {
		return nil, fmt.Errorf("the encryption key has %d characters, and needs at least %d", len(text), minKeyLength)
	}
	const size = 32
	keys, err := hkdf.Key(sha256.New, []byte(text), nil, "emerald", 3*size)
	if err != nil {
		return nil, err
	}
	aead, err := chacha20poly1305.NewX(keys[:size])
	return &Key{aead: aead, signing: keys[size : 2*size], stream: keys[2*size:]}, err
}

// Seal encrypts data. It opens only with the same label, which ties it to its place.
func (k *Key) Seal(data []byte, label string) []byte {
	nonce := make([]byte, k.aead.NonceSize(), k.aead.NonceSize()+len(data)+k.aead.Overhead())
	rand.Read(nonce)
	return k.aead.Seal(nonce, nonce, data, []byte(label))
}

// ErrWrongKey means that sealed data was made with another key, or is damaged.
var ErrWrongKey = errors.New("the data was sealed with another key, or is damaged")

// Open decrypts what Seal made.
func (k *Key) Open(sealed []byte, label string) ([]byte, error) {
	size := k.aead.NonceSize()
	if len(sealed) < size {
		return nil, ErrWrongKey
	}
	data, err := k.aead.Open(nil, sealed[:size], sealed[size:], []byte(label))
	if err != nil {
		return nil, ErrWrongKey
	}
	return data, nil
}

// Sign returns a tag that only this key's holder can make for the text.
func (k *Key) Sign(text string) []byte { return mac(k.signing, text) }

// Stream returns the cipher for one file, whose id must never be used again.
func (k *Key) Stream(fileID string) cipher.Stream {
	block, _ := aes.NewCipher(mac(k.stream, fileID)) // a SHA-256 sum is a valid key
	return cipher.NewCTR(block, make([]byte, aes.BlockSize))
}

func mac(key []byte, text string) []byte {
	h := hmac.New(sha256.New, key)
	h.Write([]byte(text))
	return h.Sum(nil)
}
