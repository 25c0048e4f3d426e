package agentsetup

import (
	"fmt"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestCopilotsLogin(t *testing.T) {
	const service = " at api.githubcopilot.com"
	const all = "COPILOT_GITHUB_TOKEN=a GH_TOKEN=b GITHUB_TOKEN=c OPENAI_API_KEY=k "
	for _, c := range []struct{ agent, env, want string }{
		{"copilot", all, "COPILOT_GITHUB_TOKEN" + service},
		{"copilot", "GH_TOKEN=b GITHUB_TOKEN=c", "GH_TOKEN" + service},
		{"copilot", "GITHUB_TOKEN=c", "GITHUB_TOKEN" + service},
		{"copilot", "OPENAI_API_KEY=k", ""},
		{"copilot", "GH_TOKEN=b GH_HOST=a.example COPILOT_API_URL=https://b.example", "GH_TOKEN at b.example"},
		{"copilot openai/gpt-5.4", all, "OPENAI_API_KEY at api.openai.com"},
		{
			"copilot openai/gpt-5.4", all + "COPILOT_PROVIDER_BASE_URL=https://a.example COPILOT_PROVIDER_API_KEY=p",
			"COPILOT_PROVIDER_API_KEY at a.example",
		},
		{"copilot", all + "COPILOT_PROVIDER_BASE_URL=https://a.example", "no key at a.example"},
		// No other agent gets a GitHub token.
		{"custom", all, "OPENAI_API_KEY at api.openai.com"},
		{"opencode", all, "OPENAI_API_KEY at api.openai.com"},
	} {
		setup, err := machine{c.agent, c.env, nil}.find(t)
		Must(t, err)
		Equal(t, c.agent+" with "+c.env, setup.Describe().Login, c.want)
	}
}

func TestCopilotsModel(t *testing.T) {
	settings := Files{"home/.copilot/settings.json": `{"model": "from-the-file"}`}
	for env, want := range map[string]string{"": "from-the-file", "COPILOT_MODEL=named": "named"} {
		setup, err := machine{"copilot", env, settings}.find(t)
		Must(t, err)
		Equal(t, env, setup.Model.Value, want)
	}
}

func TestCopilotSetupThatCannotWorkIsRefused(t *testing.T) {
	for want, m := range map[string]machine{
		"a.example, whose address": {"copilot", "GH_TOKEN=b GH_HOST=a.example", nil},
		"of the type azure":        {"copilot", "COPILOT_PROVIDER_BASE_URL=https://a COPILOT_PROVIDER_TYPE=azure", nil},
		"only in Claude Code":      {"copilot anthropic/m", "CLAUDE_CODE_OAUTH_TOKEN=t", nil},
	} {
		_, err := m.find(t)
		Contains(t, fmt.Sprint(err), want)
	}
}
