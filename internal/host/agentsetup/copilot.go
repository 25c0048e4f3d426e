package agentsetup

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/net/gateway"
	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// copilotSettings is the part of Copilot CLI's settings.json that is read.
type copilotSettings struct {
	Model string `json:"model"`
}

// copilotProviderURL is the variable with which Copilot CLI uses another service than GitHub's.
const copilotProviderURL = "COPILOT_PROVIDER_BASE_URL"

func findCopilot(s *search) error {
	s.offerModel(s.variable("COPILOT_MODEL"))
	file := s.userFile(cmp.Or(getenv("COPILOT_HOME"), filepath.Join(home(), ".copilot")), "settings.json")
	s.offerModel(Choice{decodeJSON[copilotSettings](s, file).Model, file.name})

	if getenv(copilotProviderURL) != "" {
		return s.addCopilotProvider()
	}
	if slices.Contains(s.agent.VendorsFor(s.Model.Value), model.Copilot) {
		return s.addCopilotAccount()
	}
	if err := s.addVendorAccounts(); err != nil || s.Accounts != nil {
		return err
	}
	if key := s.subscription(); key.Secret != "" && strings.HasPrefix(s.Model.Value, "anthropic/") {
		return RefuseSubscription(s.agent.Title, key)
	}
	return nil
}

// addCopilotAccount adds the account for a GitHub token, if there is one. The two general variables come after a
// stored token, since they are often there for pushing. They are not in the table of vendors, because other programs
// need them too.
func (s *search) addCopilotAccount() error {
	key, err := credential.Find(s.StateRoot, model.Copilot)
	for _, name := range []string{"GH_TOKEN", "GITHUB_TOKEN"} {
		if key.Secret == "" && err == nil {
			key, err = credential.InVariable(name, credential.CopilotToken)
		}
	}
	if key.Secret == "" || err != nil {
		return err
	}
	// A token for a company's own GitHub must not go to the public one.
	host := cmp.Or(getenv("COPILOT_GH_HOST", "GH_HOST"), "github.com")
	if variable := model.Copilot.Info().URLVariable; host != "github.com" && getenv(variable) == "" {
		return problem.Usage("%s is set to use %s, whose address for models is not known", s.agent.Title, host).
			WithFix("give that address in %s, or set COPILOT_GH_HOST=github.com", variable)
	}
	account, err := vendorAccount(model.Copilot, key)
	if err != nil {
		return err
	}
	account.Billing = gateway.ByMonth
	s.add(account)
	return nil
}

// addCopilotProvider adds the account for the service in copilotProviderURL.
func (s *search) addCopilotProvider() error {
	vendor := model.Vendor(cmp.Or(getenv("COPILOT_PROVIDER_TYPE"), string(model.OpenAI)))
	if vendor != model.OpenAI && vendor != model.Anthropic {
		return problem.Usage("ralph-box cannot reach a provider of the type %s", vendor).
			WithFix("set COPILOT_PROVIDER_TYPE to openai or anthropic, or unset %s", copilotProviderURL)
	}
	endpoint, err := parseEndpoint(Choice{getenv(copilotProviderURL), copilotProviderURL}, vendor)
	if err != nil {
		return err
	}
	keyKind, bearerKind := credential.OpenAIKey, credential.OpenAIKey
	if vendor == model.Anthropic {
		keyKind, bearerKind = credential.APIKey, credential.AuthToken
	}
	key, err := credential.InVariable("COPILOT_PROVIDER_BEARER_TOKEN", bearerKind)
	if key.Secret == "" {
		key, err = credential.InVariable("COPILOT_PROVIDER_API_KEY", keyKind)
	}
	if err != nil {
		return err
	}
	account := newAccount(vendor, key, endpoint)
	account.IsCompatible = true
	account.Fix = "check the address in " + copilotProviderURL + ", and the key for it"
	s.add(account)

	for _, name := range []string{"WIRE_API", "MODEL_ID", "WIRE_MODEL", "MAX_PROMPT_TOKENS", "MAX_OUTPUT_TOKENS"} {
		if setting := s.variable("COPILOT_PROVIDER_" + name); setting.Value != "" {
			s.Env = append(s.Env, setting.Source+"="+setting.Value)
		}
	}
	for _, name := range []string{"COPILOT_PROVIDER_API_KEY_COMMAND", "COPILOT_PROVIDER_HEADERS"} {
		if getenv(name) != "" {
			s.warnf("%s is not used", name)
		}
	}
	return nil
}
