// Package credential finds the key for a model's vendor: in the environment, or
// where `ralph-box login` stored it.
package credential

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// Kind is the variable in which an agent expects a credential.
type Kind string

// The kinds that some code treats in a way of their own. model.Vendors lists all kinds.
const (
	APIKey       Kind = "ANTHROPIC_API_KEY"
	AuthToken    Kind = "ANTHROPIC_AUTH_TOKEN"
	OAuthToken   Kind = "CLAUDE_CODE_OAUTH_TOKEN" // a subscription
	OpenAIKey    Kind = "OPENAI_API_KEY"
	GeminiKey    Kind = "GEMINI_API_KEY"
	CopilotToken Kind = "COPILOT_GITHUB_TOKEN"
)

// SubscriptionTerms is why a Claude subscription's token is neither stored nor used for another agent.
// https://code.claude.com/docs/en/legal-and-compliance
const SubscriptionTerms = "Anthropic's terms allow a Claude subscription's token only in Claude Code"

// A variable is a place in the host's environment for a credential.
type variable struct {
	name   string
	kind   Kind
	vendor model.Vendor
}

// variables lists every vendor's variables in the order of precedence.
var variables = listVariables()

func listVariables() []variable {
	var all []variable
	for _, vendor := range model.Vendors {
		for _, key := range vendor.Keys {
			all = append(all, variable{name: key.Name, kind: Kind(key.Name), vendor: vendor.Name})
			if key.Alias != "" {
				all = append(all, variable{name: key.Alias, kind: Kind(key.Name), vendor: vendor.Name})
			}
		}
	}
	return all
}

// Vendor returns who issues this kind, or nothing for an unknown one.
func (k Kind) Vendor() model.Vendor {
	for _, v := range variables {
		if v.kind == k {
			return v.vendor
		}
	}
	return ""
}

// A Credential is a secret for a vendor's API. The zero value is none.
type Credential struct {
	Vendor model.Vendor `json:"-"`
	Kind   Kind         `json:"kind"`
	Secret string       `json:"secret"`
	Source string       `json:"-"` // where it was found, for messages
}

// IsSubscription reports whether this is a Claude subscription's token, in whichever variable it was found.
func (c Credential) IsSubscription() bool {
	return c.Kind == OAuthToken || c.Vendor == model.Anthropic && KindOf(c.Secret, "") == OAuthToken
}

// IsStored reports whether the credential comes from `ralph-box login`.
func (c Credential) IsStored() bool { return c.Source == storedSource }

// KindOf guesses a secret's kind from its prefix, among the vendor's kinds if one is given.
func KindOf(secret string, vendor model.Vendor) Kind {
	guess := APIKey
	longest := 0
	for _, info := range model.Vendors {
		for _, key := range info.Keys {
			if len(key.Prefix) > longest && strings.HasPrefix(secret, key.Prefix) {
				guess = Kind(key.Name)
				longest = len(key.Prefix)
			}
		}
	}
	switch {
	case vendor == "", guess.Vendor() == vendor:
		return guess
	case vendor == model.Anthropic:
		return APIKey
	default:
		return Kind(kindsOf(vendor)[0])
	}
}

// kindsOf returns the names of the vendors' kinds, in the order of model.Vendors.
func kindsOf(vendors ...model.Vendor) []string {
	var names []string
	for _, v := range variables {
		if v.name == string(v.kind) && slices.Contains(vendors, v.vendor) {
			names = append(names, v.name)
		}
	}
	return names
}

// Find returns the credential to use with a vendor, if there is one.
func Find(root folder.Dir, vendor model.Vendor) (Credential, error) {
	return find(root, vendor, func(Credential) bool { return true })
}

// FindKey is Find for an agent that may not use a Claude subscription.
func FindKey(root folder.Dir, vendor model.Vendor) (Credential, error) {
	return find(root, vendor, func(c Credential) bool { return !c.IsSubscription() })
}

func find(root folder.Dir, vendor model.Vendor, isUsable func(Credential) bool) (Credential, error) {
	for _, v := range variables {
		c, err := InVariable(v.name, v.kind)
		if c.Secret != "" && v.vendor == vendor && isUsable(c) {
			return c, err
		}
	}
	all, err := load(root)
	if !isUsable(all[vendor]) {
		return Credential{}, err
	}
	return all[vendor], err
}

// InVariable returns the credential of a kind that a variable holds, or none if it is not set.
func InVariable(name string, kind Kind) (Credential, error) {
	secret := strings.TrimSpace(os.Getenv(name))
	if secret == "" {
		return Credential{}, nil
	}
	c := Credential{Vendor: kind.Vendor(), Kind: kind, Secret: secret, Source: name}
	return c, c.check()
}

// Missing is the error for an agent that needs a key of one of the vendors and has none.
func Missing(agent string, vendors ...model.Vendor) error {
	names := kindsOf(vendors...)
	unset := text.Series(names, "and") + " is not set"
	fix := "set it, or store the key with " + loginCommand(vendors...)
	if len(names) > 1 {
		unset = "none of " + text.Series(names, "and") + " is set"
		fix = "set one, or store it with " + loginCommand(vendors...)
	}
	if slices.Equal(vendors, []model.Vendor{model.Anthropic}) {
		fix += "; for Claude Code on a subscription, `claude setup-token` makes a token for " + string(OAuthToken)
	}
	if slices.Equal(vendors, []model.Vendor{model.OpenAI}) {
		fix += "; for Codex on a ChatGPT plan, run `ralph-box login --vendor chatgpt`"
	}
	return problem.Usage("%s needs a key, and %s", agent, unset).WithFix("%s", fix)
}

// FixFor says what to do about a key that the vendor refuses.
func FixFor(vendor model.Vendor) string {
	return fmt.Sprintf("put a valid key in %s, or store one with %s; a variable outranks a stored key",
		strings.Join(kindsOf(vendor), " or "), loginCommand(vendor))
}

func loginCommand(vendors ...model.Vendor) string {
	if len(vendors) != 1 || vendors[0] == model.Anthropic {
		return "`ralph-box login`"
	}
	return "`ralph-box login --vendor " + string(vendors[0]) + "`"
}

// check refuses a secret that is empty or is not all printable ASCII.
func (c Credential) check() error {
	if c.Secret == "" || strings.ContainsFunc(c.Secret, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return problem.Usage("%s is empty, or has a space or another character that no key has", c.Source).
			WithFix("copy the key again, and only the key")
	}
	return nil
}

// otherVariables hold what only the gateway needs, and are no vendor's key.
var otherVariables = []string{
	"ANTHROPIC_CUSTOM_HEADERS", "AWS_BEARER_TOKEN_BEDROCK", "COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN",
}

// IsForGateway reports whether a variable holds the key of an API that the gateway speaks, so that no box needs it.
func IsForGateway(name string) bool {
	return slices.ContainsFunc(variables, func(v variable) bool { return v.name == name && v.vendor.HasGateway() })
}

// Scrub returns env without any credential for a model.
func Scrub(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		isKey := slices.ContainsFunc(variables, func(v variable) bool { return v.name == name })
		return isKey || slices.Contains(otherVariables, name)
	})
}
