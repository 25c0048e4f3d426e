// Package credential finds the key for the model: in the environment, or where
// `ralph-box login` stored it.
package credential

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/problem"
	"github.com/ralph-box/ralph-box/internal/state"
)

// Kind is the variable in which Claude Code expects a credential.
type Kind string

// The kinds of credential.
const (
	APIKey     Kind = "ANTHROPIC_API_KEY"
	AuthToken  Kind = "ANTHROPIC_AUTH_TOKEN"
	OAuthToken Kind = "CLAUDE_CODE_OAUTH_TOKEN" // a subscription
)

// kinds is in the order of precedence.
var kinds = []Kind{APIKey, AuthToken, OAuthToken}

const fileName = "credentials.json"

// A Credential is a secret for the model's API. The zero value is none.
type Credential struct {
	Kind   Kind   `json:"kind"`
	Secret string `json:"secret"`
	Source string `json:"-"` // for messages
}

// stored has a field for each vendor.
type stored struct {
	Anthropic Credential `json:"anthropic"`
}

// KindOf guesses a secret's kind from its prefix.
func KindOf(secret string) Kind {
	if strings.HasPrefix(secret, "sk-ant-oat") {
		return OAuthToken
	}
	return APIKey
}

// Find returns the credential to use, if there is one.
func Find(root folder.Dir) (Credential, error) {
	for _, kind := range kinds {
		if secret := strings.TrimSpace(os.Getenv(string(kind))); secret != "" {
			c := Credential{Kind: kind, Secret: secret, Source: string(kind)}
			return c, c.check()
		}
	}
	file, err := root.Read(fileName)
	if errors.Is(err, fs.ErrNotExist) {
		return Credential{}, nil
	}
	var all stored
	if err != nil || json.Unmarshal(file.Data, &all) != nil || !slices.Contains(kinds, all.Anthropic.Kind) {
		return Credential{}, problem.Usage("%s cannot be read", root.Path(fileName)).WithFix("run `ralph-box login` again")
	}
	all.Anthropic.Source = "the key from `ralph-box login`"
	return all.Anthropic, nil
}

// Missing is the error for an agent that needs a credential and has none.
func Missing() error {
	return problem.Usage("Claude Code needs a key, and none of %s, %s and %s is set", APIKey, AuthToken, OAuthToken).
		WithFix("set one, or store it with `ralph-box login`; for a subscription, `claude setup-token` makes a token")
}

func (c Credential) check() error {
	if c.Secret == "" || strings.ContainsFunc(c.Secret, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return problem.Usage("%s is empty, or has a space or another character that no key has", c.Source).WithFix("copy the key again, and only the key")
	}
	return nil
}

// Store keeps c for later runs, and returns the file's path.
func (c Credential) Store(root folder.Dir) (string, error) {
	if err := c.check(); err != nil {
		return "", err
	}
	if err := state.Make(root); err != nil {
		return "", err
	}
	data, err := json.Marshal(stored{Anthropic: c})
	if err != nil {
		return "", err
	}
	return root.Path(fileName), root.WriteSecret(folder.File{Name: fileName, Data: data})
}

// Forget removes the stored credential.
func Forget(root folder.Dir) error { return os.RemoveAll(root.Path(fileName)) }

// Scrub returns env without any credential.
func Scrub(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(kinds, Kind(name))
	})
}
