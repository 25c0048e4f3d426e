package agentsetup

import (
	"cmp"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/net/gateway"
	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// opencodeConfig is the part of opencode.json that is read.
type opencodeConfig struct {
	Model     string `json:"model"`
	Providers map[string]struct {
		Options opencodeProvider `json:"options"`
	} `json:"provider"`
}

// An opencodeProvider is a service that the user has described to opencode.
type opencodeProvider struct {
	source  string            // for messages
	BaseURL string            `json:"baseURL"`
	APIKey  string            `json:"apiKey"`
	Headers map[string]string `json:"headers"`
}

// opencodeFiles are the names of its config, the one that outranks the other first.
var opencodeFiles = []string{"opencode.jsonc", "opencode.json"}

// opencodeReference matches what opencode replaces with a variable or a file. Its groups are that kind and the name.
var opencodeReference = lazy.Regexp(`\{(env|file):([^}]+)\}`)

func findOpencode(s *search) error {
	for _, name := range opencodeFiles {
		file := s.projectFile(name)
		s.offerModel(Choice{decodeJSON[opencodeConfig](s, file).Model, file.name})
	}
	isModelTheUsers := s.Model.Value == ""
	providers := map[string]opencodeProvider{}
	for _, name := range opencodeFiles {
		file := s.userFile(opencodeDir(), name)
		config := decodeJSON[opencodeConfig](s, file)
		s.offerModel(Choice{s.opencodeValue(config.Model), file.name})
		for id, described := range config.Providers {
			if providers[id].BaseURL == "" {
				described.Options.source = "the provider " + id + " in " + file.name
				providers[id] = described.Options
			}
		}
	}

	id, _, hasProvider := strings.Cut(s.Model.Value, "/")
	if !hasProvider || slices.Contains(s.agent.Vendors, model.Vendor(id)) {
		return s.addOpencodeVendors(providers)
	}
	account, err := s.opencodeOtherAccount(id, providers[id])
	if err != nil && isModelTheUsers {
		s.Model = Choice{}
		return s.fallBack(err, func() error { return s.addOpencodeVendors(providers) })
	}
	s.add(account)
	return err
}

func opencodeDir() string {
	return filepath.Join(cmp.Or(getenv("XDG_CONFIG_HOME"), filepath.Join(home(), ".config")), "opencode")
}

// addOpencodeVendors adds an account for each vendor that the model allows, at the address that the user's config or
// the environment gives.
func (s *search) addOpencodeVendors(providers map[string]opencodeProvider) error {
	vendors := s.agent.VendorsFor(s.Model.Value)
	for _, vendor := range vendors {
		described := providers[string(vendor)]
		if described.BaseURL == "" || getenv(vendor.Info().URLVariable) != "" {
			if err := s.addVendorAccount(vendor); err != nil {
				return err
			}
			continue
		}
		account, err := s.opencodeVendorAccount(vendor, described)
		if err != nil {
			return err
		}
		s.add(account)
	}
	if key := s.subscription(); s.Accounts == nil && key.Secret != "" && slices.Contains(vendors, model.Anthropic) {
		return RefuseSubscription(s.agent.Title, key)
	}
	return nil
}

// opencodeVendorAccount is for a vendor to which the user's config gives another address.
func (s *search) opencodeVendorAccount(vendor model.Vendor, described opencodeProvider) (*gateway.Account, error) {
	key := s.opencodeKey(described, vendor)
	if key.Secret == "" || key.IsSubscription() {
		var err error
		if key, err = credential.FindKey(s.StateRoot, vendor); err != nil {
			return nil, err
		}
	}
	address := strings.TrimSuffix(s.opencodeValue(described.BaseURL), "/")
	if vendor != model.OpenAI { // the others' routes bring their own version
		address = strings.TrimSuffix(strings.TrimSuffix(address, "/v1"), "/v1beta")
	}
	account, err := vendorAccountAt(Choice{address, described.source}, vendor, key)
	if account != nil {
		addHeaders(account, s.opencodeHeaders(described))
	}
	return account, err
}

// opencodeOtherAccount is for a provider that is none of the vendors.
func (s *search) opencodeOtherAccount(id string, described opencodeProvider) (*gateway.Account, error) {
	switch address := s.opencodeValue(described.BaseURL); {
	case address != "":
		account, err := compatibleAccount(Choice{address, described.source}, s.opencodeKey(described, model.OpenAI))
		if account != nil {
			addHeaders(account, s.opencodeHeaders(described))
		}
		return account, err
	case id == "ollama":
		return ollamaAccount()
	case id == string(model.OpenRouter):
		account, err := s.openRouterAccount(model.OpenAI)
		if account == nil && err == nil {
			err = credential.Missing(s.agent.Title, model.OpenRouter)
		}
		return account, err
	default:
		return nil, problem.Usage("the model %s, from %s, is of a provider that ralph-box cannot reach",
			s.Model.Value, s.Model.Source).
			WithFix("choose one that starts with anthropic/, openai/, google/, openrouter/ or ollama/, " +
				"or give its provider a baseURL in your own opencode.json")
	}
}

func (s *search) opencodeKey(described opencodeProvider, vendor model.Vendor) credential.Credential {
	secret := s.opencodeValue(described.APIKey)
	kind := credential.KindOf(secret, vendor)
	return credential.Credential{Vendor: vendor, Kind: kind, Secret: secret, Source: "the key of " + described.source}
}

func (s *search) opencodeHeaders(described opencodeProvider) http.Header {
	header := http.Header{}
	for name, value := range described.Headers {
		header.Set(name, s.opencodeValue(value))
	}
	return header
}

// opencodeValue returns a value of the user's own config, with the variables and files that it names put in.
func (s *search) opencodeValue(value string) string {
	return opencodeReference.ReplaceAllStringFunc(value, func(reference string) string {
		match := opencodeReference.FindStringSubmatch(reference)
		kind, name := match[1], match[2]
		if kind == "env" {
			return getenv(name)
		}
		if inHome, found := strings.CutPrefix(name, "~/"); found {
			name = filepath.Join(home(), inHome)
		} else if !filepath.IsAbs(name) {
			name = filepath.Join(opencodeDir(), name)
		}
		return strings.TrimSpace(string(s.userFile(name).content))
	})
}
