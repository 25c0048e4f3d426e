package agentsetup

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/net/gateway"
	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

func findCustom(s *search) error {
	if err := s.addVendorAccounts(); err != nil {
		return err
	}
	if !s.hasAccountFor(model.OpenAI) {
		account, err := s.openRouterIfMeant(model.OpenAI, getenv("OPENAI_BASE_URL"))
		if err != nil {
			return err
		}
		s.add(account)
	}
	key := s.subscription()
	if key.Secret == "" || s.hasAccountFor(model.Anthropic) {
		return nil
	}
	s.warnf("%v", RefuseSubscription(s.agent.Title, key))
	if len(s.Accounts) > 0 {
		return nil
	}
	// The command may need no model at all, so the run starts. The gateway refuses a request for this account, which
	// ends the run with the reason.
	account, err := vendorAccount(model.Anthropic, key)
	s.add(account)
	return err
}

func (s *search) hasAccountFor(vendor model.Vendor) bool {
	return slices.ContainsFunc(s.Accounts, func(a *gateway.Account) bool { return a.Vendor == vendor })
}

// RefuseSubscription is the error for an agent that is not Claude Code, and has only a Claude subscription.
func RefuseSubscription(agent string, key credential.Credential) *problem.Error {
	return problem.Usage("%s, so %s cannot use %s", credential.SubscriptionTerms, agent, key.Source).
		WithFix("use --agent claude, or set ANTHROPIC_API_KEY")
}
