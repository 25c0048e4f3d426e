package command

import (
	"sync"

	"github.com/ralph-box/ralph-box/internal/host/secret"
)

// Secrets are the values that a command masks in all that it shows or stores, and keeps out of commits.
// It learns more of them while boxes run, and is safe for concurrent use.
type Secrets struct {
	mu  sync.Mutex
	set secret.Set
}

// Add learns more secrets.
func (s *Secrets) Add(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.set = s.set.With(values...)
}

// Set returns the secrets that are known now.
func (s *Secrets) Set() secret.Set {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.set
}

// Mask replaces each secret in data.
func (s *Secrets) Mask(data []byte) []byte { return s.Set().Mask(data) }

// MaskString replaces each secret in a text.
func (s *Secrets) MaskString(said string) string { return string(s.Mask([]byte(said))) }

// MaskError returns an error as an ending with no secret in its message. Nil stays nil.
func (s *Secrets) MaskError(err error) error {
	if err == nil {
		return nil
	}
	masked := *AsEnding(err)
	masked.Message = s.MaskString(masked.Message)
	return &masked
}
