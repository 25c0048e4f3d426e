package agentsetup

import (
	"cmp"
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
	Model     string                      `json:"model"`
	Providers map[string]opencodeProvider `json:"provider"`
}

type opencodeProvider struct {
	Options struct {
		BaseURL string `json:"baseURL"`
		APIKey  string `json:"apiKey"`
	} `json:"options"`
}

// opencodeVariable matches a value that opencode takes from a variable. Its group is that variable.
var opencodeVariable = lazy.Regexp(`^\{env:(\w+)\}$`)

func findOpencode(s *search) error {
	dir := filepath.Join(cmp.Or(getenv("XDG_CONFIG_HOME"), filepath.Join(home(), ".config")), "opencode")
	userFile := s.userFile(dir, "opencode.jsonc")
	if userFile.content == nil {
		userFile = s.userFile(dir, "opencode.json")
	}
	user := decodeJSON[opencodeConfig](s, userFile)
	for _, file := range []settingsFile{s.projectFile("opencode.jsonc"), s.projectFile("opencode.json")} {
		s.offerModel(Choice{decodeJSON[opencodeConfig](s, file).Model, file.name})
	}
	s.offerModel(Choice{opencodeValue(user.Model), userFile.name})

	name, _, hasProvider := strings.Cut(s.Model.Value, "/")
	if hasProvider && !slices.Contains(s.agent.Vendors, model.Vendor(name)) {
		account, err := s.opencodeAccount(name, user.Providers[name], userFile.name)
		s.add(account)
		return err
	}
	if err := s.addVendorAccounts(); err != nil || s.Accounts != nil {
		return err
	}
	if key := s.subscription(); key.Secret != "" && (!hasProvider || name == "anthropic") {
		return RefuseSubscription(s.agent.Title, key)
	}
	return nil
}

// opencodeAccount is for a provider that is none of the vendors.
func (s *search) opencodeAccount(name string, described opencodeProvider, file string) (*gateway.Account, error) {
	switch address := opencodeValue(described.Options.BaseURL); {
	case address != "":
		source := "the provider " + name + " in " + file
		key := credential.Credential{Secret: opencodeValue(described.Options.APIKey), Source: "the key of " + source}
		return compatibleAccount(Choice{address, source}, key)
	case name == "ollama":
		return ollamaAccount()
	case name == string(model.OpenRouter):
		account, err := s.openRouterAccount(model.OpenAI)
		if account == nil && err == nil {
			err = credential.Missing(s.agent.Title, model.OpenRouter)
		}
		return account, err
	default:
		return nil, problem.Usage("the model %s, from %s, is of a provider that ralph-box cannot reach",
			s.Model.Value, s.Model.Source).
			WithFix("choose one that starts with anthropic/, openai/, google/, openrouter/ or ollama/, "+
				"or give its provider a baseURL in %s", file)
	}
}

// opencodeValue returns a value of the user's config, or the variable that it names.
func opencodeValue(value string) string {
	if match := opencodeVariable.FindStringSubmatch(value); match != nil {
		return getenv(match[1])
	}
	return value
}
