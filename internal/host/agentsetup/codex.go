package agentsetup

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/net/gateway"
	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/host/secret/signer"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

const chatGPTAddress = "https://chatgpt.com/backend-api/codex"

// codexConfig is the part of Codex's config.toml that is read.
type codexConfig struct {
	file      string
	Profile   string                   `toml:"profile"`
	Profiles  map[string]codexChoices  `toml:"profiles"`
	Providers map[string]codexProvider `toml:"model_providers"`
	codexChoices
}

// codexChoices are the settings that a profile can replace.
type codexChoices struct {
	Model    string `toml:"model"`
	Provider string `toml:"model_provider"`
	Effort   string `toml:"model_reasoning_effort"`
}

// A codexProvider is a service that the user has described to Codex.
type codexProvider struct {
	BaseURL         string            `toml:"base_url"`
	KeyVariable     string            `toml:"env_key"`
	UsesOpenAILogin bool              `toml:"requires_openai_auth"`
	Query           map[string]string `toml:"query_params"`
	Headers         map[string]string `toml:"http_headers"`
	HeaderVariables map[string]string `toml:"env_http_headers"`
}

func findCodex(s *search) error {
	config := s.codexConfig()
	s.offerModel(Choice{config.Model, config.file})
	if config.Effort != "" {
		s.Args = []string{"-c", fmt.Sprintf("model_reasoning_effort=%q", config.Effort)}
	}
	account, err := s.codexAccount(config)
	s.add(account)
	return err
}

// codexConfig returns the user's config, with its chosen profile applied.
func (s *search) codexConfig() codexConfig {
	file := s.userFile(cmp.Or(getenv("CODEX_HOME"), filepath.Join(home(), ".codex")), "config.toml")
	config := codexConfig{file: file.name}
	if err := toml.Unmarshal(file.content, &config); err != nil {
		s.warnUnreadable(file.name, err)
		return codexConfig{}
	}
	profile := config.Profiles[config.Profile]
	config.Model = cmp.Or(profile.Model, config.Model)
	config.Provider = cmp.Or(profile.Provider, config.Provider)
	config.Effort = cmp.Or(profile.Effort, config.Effort)
	return config
}

func (s *search) codexAccount(config codexConfig) (*gateway.Account, error) {
	provider, isDescribed := config.Providers[config.Provider]
	switch {
	case config.Provider == "", config.Provider == "openai", getenv("OPENAI_BASE_URL") != "":
		return s.codexDefaultAccount()
	case isDescribed && provider.BaseURL != "":
		return s.codexProviderAccount(provider, "the provider "+config.Provider+" in "+config.file)
	case config.Provider == "lmstudio":
		return codexLocalAccount("1234")
	case config.Provider == "ollama", config.Provider == "oss":
		return codexLocalAccount("")
	default:
		return nil, problem.Usage("%s chooses the provider %q, and gives no base_url for it", config.file, config.Provider).
			WithFix("describe it under [model_providers], or name a service in OPENAI_BASE_URL")
	}
}

// codexDefaultAccount is for OpenAI's own provider. As in Codex, a ChatGPT login outranks every key but the one in
// CODEX_API_KEY. It does not outrank a key for another service.
func (s *search) codexDefaultAccount() (*gateway.Account, error) {
	if account, err := s.openRouterByName(model.OpenAI); account != nil || err != nil {
		return account, err
	}
	key, err := credential.InVariable("CODEX_API_KEY", credential.OpenAIKey)
	isChosen := key.Secret != ""
	if !isChosen {
		key, err = credential.Find(s.StateRoot, model.OpenAI)
		isChosen = key.Secret != "" && getenv("OPENAI_BASE_URL") != ""
	}
	if err != nil {
		return nil, err
	}
	if login := signer.ChatGPTIn(s.StateRoot); !isChosen && login.Exists() {
		return chatGPTAccount(login)
	}
	account, err := vendorAccount(model.OpenAI, key)
	switch {
	case err != nil:
		return nil, err
	case account != nil:
		account.IsCompatible = account.Billing == gateway.Free || account.Endpoint.Host == "openrouter.ai"
		return account, nil
	case getenv("CODEX_OSS_BASE_URL", "CODEX_OSS_PORT", "OLLAMA_HOST") != "":
		return codexLocalAccount("")
	default:
		return nil, nil
	}
}

func chatGPTAccount(login signer.ChatGPT) (*gateway.Account, error) {
	const variable = "OPENAI_BASE_URL"
	endpoint, err := parseEndpoint(Choice{cmp.Or(getenv(variable), chatGPTAddress), variable}, model.OpenAI)
	return &gateway.Account{
		Credential: credential.Credential{Vendor: model.OpenAI, Kind: credential.OpenAIKey, Source: "the ChatGPT login"},
		Endpoint:   endpoint,
		Signer:     login,
		Billing:    gateway.ByMonth,
		Fix:        "run `ralph-box login --vendor chatgpt` again",
	}, err
}

// codexLocalAccount is for the local servers that Codex knows. With no port, that is Ollama.
func codexLocalAccount(port string) (*gateway.Account, error) {
	if address := getenv("CODEX_OSS_BASE_URL"); address != "" {
		return compatibleAccount(Choice{address, "CODEX_OSS_BASE_URL"}, credential.Credential{})
	}
	if port = cmp.Or(getenv("CODEX_OSS_PORT"), port); port != "" {
		return compatibleAccount(Choice{"http://localhost:" + port, "CODEX_OSS_PORT"}, credential.Credential{})
	}
	return ollamaAccount()
}

func (s *search) codexProviderAccount(provider codexProvider, source string) (*gateway.Account, error) {
	key, err := credential.InVariable(provider.KeyVariable, credential.OpenAIKey)
	switch {
	case err != nil, key.Secret != "":
	case provider.UsesOpenAILogin:
		key, err = credential.Find(s.StateRoot, model.OpenAI)
	case strings.HasPrefix(provider.BaseURL, "https://openrouter.ai/"):
		key, err = credential.Find(s.StateRoot, model.OpenRouter)
	}
	if err != nil {
		return nil, err
	}
	if key.Secret == "" && provider.KeyVariable != "" {
		return nil, problem.Usage("Codex needs a key for %s, and %s is not set", source, provider.KeyVariable).
			WithFix("set it")
	}
	account, err := compatibleAccount(Choice{provider.BaseURL, source}, key)
	if err != nil {
		return nil, err
	}
	query := url.Values{}
	for name, value := range provider.Query {
		query.Set(name, value)
	}
	account.Endpoint.RawQuery = cmp.Or(query.Encode(), account.Endpoint.RawQuery)
	account.Header = http.Header{}
	for name, value := range provider.Headers {
		account.Header.Set(name, value)
	}
	for name, variable := range provider.HeaderVariables {
		if value := getenv(variable); value != "" {
			account.Header.Set(name, value)
		}
	}
	return account, nil
}
