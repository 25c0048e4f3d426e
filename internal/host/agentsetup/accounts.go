package agentsetup

import (
	"cmp"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/net/gateway"
	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// dummyKeys are the words, in lower case, that the makers of local servers tell people to put in place of a key.
var dummyKeys = []string{"ollama", "lmstudio", "lm-studio", "no-key", "sk-no-key-required", "not-needed", "empty"}

func (s *search) add(account *gateway.Account) {
	if account != nil {
		s.Accounts = append(s.Accounts, account)
	}
}

// addVendorAccounts adds an account for each of the agent's vendors that has a key or a local server.
func (s *search) addVendorAccounts() error {
	for _, vendor := range s.agent.VendorsFor(s.Model.Value) {
		if err := s.addVendorAccount(vendor); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) addVendorAccount(vendor model.Vendor) error {
	key, err := credential.FindKey(s.StateRoot, vendor)
	if err != nil {
		return err
	}
	if vendor == model.Anthropic && key.Secret == "" && s.subscription().Secret != "" {
		return nil // an endpoint that is named beside that token is no server that needs none
	}
	account, err := vendorAccount(vendor, key)
	s.add(account)
	return err
}

// subscription returns the token of the Claude subscription that Claude Code would use, or none.
func (s *search) subscription() credential.Credential {
	if key, _ := credential.Find(s.StateRoot, model.Anthropic); key.IsSubscription() {
		return key
	}
	return credential.Credential{}
}

// vendorAccount is vendorAccountAt the address in the vendor's variable.
func vendorAccount(vendor model.Vendor, key credential.Credential) (*gateway.Account, error) {
	variable := vendor.Info().URLVariable
	return vendorAccountAt(Choice{getenv(variable), variable}, vendor, key)
}

// vendorAccountAt returns the account for a vendor's key at an address, or with none at the vendor's own. With no key
// it returns nil, unless the address is a local server's.
func vendorAccountAt(address Choice, vendor model.Vendor, key credential.Credential) (*gateway.Account, error) {
	if !vendor.HasGateway() {
		if key.Secret == "" {
			return nil, nil
		}
		return &gateway.Account{Credential: key, Fix: credential.FixFor(vendor)}, nil
	}
	address.Value = cmp.Or(address.Value, vendor.Info().Address)
	endpoint, err := parseEndpoint(address, vendor)
	if key.Secret == "" && (err != nil || !isLocal(endpoint)) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	account := newAccount(vendor, key, endpoint)
	account.Fix = credential.FixFor(vendor)
	if vendor == model.Anthropic {
		err = addCustomHeaders(account)
	}
	return account, err
}

// newAccount returns the account for an endpoint that speaks a vendor's API. The key may be empty.
func newAccount(vendor model.Vendor, key credential.Credential, endpoint *url.URL) *gateway.Account {
	key.Vendor = vendor
	if key.Secret == "" {
		key.Kind = credential.KindOf("", vendor)
		key.Source = "no key"
	}
	account := &gateway.Account{Credential: key, Endpoint: endpoint}
	hasNoKey := key.Secret == "" || slices.Contains(dummyKeys, strings.ToLower(key.Secret))
	switch {
	case key.IsSubscription():
		account.Billing = gateway.ByMonth
	case hasNoKey && isLocal(endpoint):
		account.Billing = gateway.Free
	}
	return account
}

// addHeaders gives an account the user's own headers. They may hold a key, so a server that gets any is not free.
func addHeaders(account *gateway.Account, header http.Header) {
	account.Header = header
	if account.Billing == gateway.Free && len(header) > 0 {
		account.Billing = gateway.ByToken
		account.Source = "your own headers"
	}
}

// parseEndpoint reads the address of a service that speaks a vendor's API.
func parseEndpoint(address Choice, vendor model.Vendor) (*url.URL, error) {
	endpoint, err := url.Parse(address.Value)
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, problem.Usage("%s is not an http or https address", address.Source).
			WithFix("write it like %s, or unset it", cmp.Or(vendor.Info().Address, "https://host/path"))
	}
	if strings.Trim(endpoint.Path, "/") == "" {
		endpoint.Path = vendor.Info().URLPath
	}
	return endpoint, nil
}

// isLocal reports whether an address is this machine's or in a private network. It asks no name server.
func isLocal(endpoint *url.URL) bool {
	host := endpoint.Hostname()
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsPrivate() || ip.IsUnspecified()
	}
	return !strings.Contains(host, ".") || strings.HasSuffix(host, ".local") || strings.HasSuffix(host, ".localhost") ||
		host == "host.docker.internal"
}

// ollamaAccount returns the account for the Ollama server that OLLAMA_HOST names, which may lack a scheme or a port.
func ollamaAccount() (*gateway.Account, error) {
	const defaultPort = ":11434"
	address := cmp.Or(getenv("OLLAMA_HOST"), "127.0.0.1")
	if !strings.Contains(address, "://") {
		if !strings.Contains(address, ":") {
			address += defaultPort
		}
		address = "http://" + address
	}
	return compatibleAccount(Choice{address, "OLLAMA_HOST"}, credential.Credential{})
}

// compatibleAccount returns the account for another service that speaks OpenAI's API. The key may be empty.
func compatibleAccount(address Choice, key credential.Credential) (*gateway.Account, error) {
	endpoint, err := parseEndpoint(address, model.OpenAI)
	if err != nil {
		return nil, err
	}
	key.Kind = credential.OpenAIKey
	account := newAccount(model.OpenAI, key, endpoint)
	account.IsCompatible = true
	account.Fix = "check the address in " + address.Source + ", and the key for it"
	return account, nil
}

// openRouterAccount returns an account that reaches OpenRouter through a vendor's API, or nil if it has no key.
func (s *search) openRouterAccount(vendor model.Vendor) (*gateway.Account, error) {
	key, err := credential.Find(s.StateRoot, model.OpenRouter)
	if err != nil || key.Secret == "" {
		return nil, err
	}
	const variable = "OPENROUTER_BASE_URL"
	account, err := compatibleAccount(Choice{cmp.Or(getenv(variable), model.OpenRouter.Info().Address), variable}, key)
	if err != nil {
		return nil, err
	}
	account.Fix = credential.FixFor(model.OpenRouter)
	if vendor == model.Anthropic { // whose routes bring their own /v1
		account.Vendor = vendor
		account.Kind = credential.AuthToken
		account.Endpoint.Path = strings.TrimSuffix(strings.TrimSuffix(account.Endpoint.Path, "/"), "/v1")
		err = addCustomHeaders(account)
	}
	return account, err
}

// openRouterIfMeant is openRouterAccount if the address for a vendor's API is OpenRouter's, or if there is none and the
// model has a name as OpenRouter gives them, such as "openai/gpt-5". Otherwise it returns nil.
func (s *search) openRouterIfMeant(vendor model.Vendor, address string) (*gateway.Account, error) {
	isByName := address == "" && strings.Contains(s.Model.Value, "/")
	if !isByName && !isOpenRouter(address) {
		return nil, nil
	}
	account, err := s.openRouterAccount(vendor)
	if account == nil && err == nil && isByName && s.agent.Name != link.AgentCustom {
		err = credential.Missing("the model "+s.Model.Value+", which is named as at OpenRouter,", model.OpenRouter)
	}
	return account, err
}

func isOpenRouter(address string) bool { return strings.HasPrefix(address, "https://openrouter.ai/") }

// describeAccount says which login an account is and where it leads, as in "OPENAI_API_KEY at api.openai.com".
func describeAccount(account *gateway.Account) string {
	switch {
	case account.Endpoint == nil:
		return account.Source
	case account.Billing == gateway.Free:
		return "the local server at " + account.Endpoint.Host + ", which counts as free"
	case account.IsSubscription():
		return "the subscription in " + account.Source + " at " + account.Endpoint.Host
	default:
		return account.Source + " at " + account.Endpoint.Host
	}
}
