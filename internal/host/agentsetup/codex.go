package agentsetup

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/net/gateway"
	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/host/secret/signer"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

const chatGPTAddress = "https://chatgpt.com/backend-api"

func findCodex(s *search) error {
	profile, _ := cutOption(s.Args, "--profile", "-p")
	config := s.codexConfig(profile)
	if config.Effort != "" {
		s.Args = append([]string{"-c", fmt.Sprintf("model_reasoning_effort=%q", config.Effort)}, s.Args...)
	}
	if config.Provider == "" || config.Provider == "openai" {
		s.offerModel(Choice{config.Model, config.file})
		return s.addCodexDefault(config)
	}

	account, err := s.codexProviderAccount(config)
	if err == nil && getenv("OPENAI_BASE_URL") != "" {
		err = fmt.Errorf("OPENAI_BASE_URL outranks the provider %s in %s", config.Provider, config.file)
	}
	if err != nil {
		return s.fallBack(err, func() error { return s.addCodexDefault(config) })
	}
	s.offerModel(Choice{config.Model, config.file})
	s.add(account)
	return nil
}

// addCodexDefault adds the first of these that there is: OpenRouter for one of its models, the key in CODEX_API_KEY,
// a ChatGPT login unless another service is named, another key or a local server at that service, and Ollama.
func (s *search) addCodexDefault(config codexConfig) error {
	address := Choice{getenv("OPENAI_BASE_URL"), "OPENAI_BASE_URL"}
	if address.Value == "" {
		address = Choice{config.OpenAIURL, "openai_base_url in " + config.file}
	}
	if account, err := s.openRouterIfMeant(model.OpenAI, address.Value); account != nil || err != nil {
		s.add(account)
		return err
	}
	key, err := credential.InVariable("CODEX_API_KEY", credential.OpenAIKey)
	if login := signer.ChatGPTIn(s.StateRoot); key.Secret == "" && address.Value == "" && login.Exists() {
		return s.addChatGPT(login, config)
	}
	if key.Secret == "" {
		key, err = credential.Find(s.StateRoot, model.OpenAI)
	}
	if err != nil {
		return err
	}

	account, err := vendorAccountAt(address, model.OpenAI, key)
	if account != nil {
		account.IsCompatible = account.Billing == gateway.Free || isOpenRouter(address.Value)
	} else if err == nil && getenv("CODEX_OSS_BASE_URL", "CODEX_OSS_PORT", "OLLAMA_HOST") != "" {
		account, err = codexLocalAccount("")
	}
	s.add(account)
	return err
}

func (s *search) addChatGPT(login signer.ChatGPT, config codexConfig) error {
	address := strings.TrimSuffix(cmp.Or(config.ChatGPTURL, chatGPTAddress), "/") + "/codex"
	endpoint, err := parseEndpoint(Choice{address, "chatgpt_base_url in " + config.file}, model.OpenAI)
	if err != nil {
		return err
	}
	key := credential.Credential{Vendor: model.OpenAI, Kind: credential.OpenAIKey, Source: "the ChatGPT login"}
	s.add(&gateway.Account{
		Credential: key,
		Endpoint:   endpoint,
		Signer:     login,
		Billing:    gateway.ByMonth,
		Fix:        "run `ralph-box login --vendor chatgpt` again",
	})
	return nil
}

// codexProviderAccount is for a provider other than OpenAI's own.
func (s *search) codexProviderAccount(config codexConfig) (*gateway.Account, error) {
	source := "the provider " + config.Provider + " in " + config.file
	switch provider := config.Providers[config.Provider]; {
	case provider.BaseURL != "":
		return s.codexDescribedAccount(provider, source)
	case config.Provider == "lmstudio":
		return codexLocalAccount("1234")
	case config.Provider == "ollama", config.Provider == "oss":
		return codexLocalAccount("")
	default:
		return nil, problem.Usage("ralph-box cannot reach %s, which has no base_url", source).
			WithFix("describe it under [model_providers], or set OPENAI_API_KEY to use OpenAI")
	}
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

func (s *search) codexDescribedAccount(provider codexProvider, source string) (*gateway.Account, error) {
	key, err := credential.InVariable(provider.KeyVariable, credential.OpenAIKey)
	switch {
	case key.Secret != "":
	case provider.Key != "":
		key = credential.Credential{Secret: provider.Key, Source: "the key of " + source}
	case provider.UsesOpenAILogin:
		key, err = credential.Find(s.StateRoot, model.OpenAI)
	case isOpenRouter(provider.BaseURL):
		key, err = credential.Find(s.StateRoot, model.OpenRouter)
	}
	if err != nil {
		return nil, err
	}
	if key.Secret == "" && provider.KeyVariable != "" {
		return nil, problem.Usage("%s needs a key, and %s is not set", source, provider.KeyVariable).
			WithFix("export %s, or choose another model_provider there", provider.KeyVariable)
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
	header := http.Header{}
	for name, value := range provider.Headers {
		header.Set(name, value)
	}
	for name, variable := range provider.HeaderVariables {
		if value := getenv(variable); value != "" {
			header.Set(name, value)
		}
	}
	addHeaders(account, header)
	return account, nil
}
