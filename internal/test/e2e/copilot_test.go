package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

var copilotToken = account{
	variable: "COPILOT_GITHUB_TOKEN", key: "github_pat_dummy-real-token",
	header: "Authorization", scheme: "Bearer ", baseURL: "COPILOT_API_URL=%s",
}

// The first subtest builds the image, and the others borrow it. The model fails a test on any request that is not for
// a model, so each also shows that the CLI's questions to the rest of GitHub's API end at the gateway.
func TestSlowCopilot(t *testing.T) {
	skipUnlessSlow(t)
	t.Parallel()
	needEngine(t)

	var image string
	if !t.Run("finishes a feature", func(t *testing.T) {
		s := assertFinishesAFeature(newDockerProject(t, nil), copilotToken, "--agent=copilot")
		Lacks(t, s.Stdout.String(), "api.github.com")
		image = s.One("box.started").Image
	}) || image == "" {
		return
	}
	flags := func(more ...string) []string {
		return slices.Concat([]string{"--agent=copilot", "--image", image}, more)
	}

	pushToken := copilotToken
	pushToken.variable = "GH_TOKEN"
	for model, a := range map[string]account{
		"gpt-5.4":                     pushToken,
		"gemini-3.1-pro-preview":      copilotToken,
		"anthropic/claude-sonnet-4-5": anthropicKey,
		"openai/gpt-5.4":              openaiKey,
	} {
		t.Run(fmt.Sprint("finishes a feature with ", model, " and ", a.variable), func(t *testing.T) {
			t.Parallel()
			assertFinishesAFeature(newDockerProject(t, nil), a, flags("--model", model)...)
		})
	}
	t.Run("finishes a feature with the user's own provider", func(t *testing.T) {
		t.Parallel()
		p := newDockerProject(t, nil)
		p.Env = append(p.Env, "COPILOT_PROVIDER_WIRE_API=responses", "COPILOT_MODEL=gpt-5.4")
		provider := openaiKey
		provider.variable = "COPILOT_PROVIDER_API_KEY"
		provider.baseURL = "COPILOT_PROVIDER_BASE_URL=%s/v1"
		assertFinishesAFeature(p, provider, flags()...)
	})
	t.Run("reviews", func(t *testing.T) { assertReviews(t, "copilot", copilotToken, "--image", image) })
	t.Run("gets the user's files", func(t *testing.T) {
		assertSharesUserFiles(t, "copilot", copilotToken, "--image", image)
	})
	t.Run("stops at a limit that lasts too long", func(t *testing.T) {
		t.Parallel()
		p := newDockerProject(t, nil)
		serveAccount(p, copilotToken, bash("touch before"), limit(time.Hour))
		s := p.Run(4, "", flags("--max-wait", "1m")...)
		Equal(t, "reason", s.One("run.finished").Reason, "max_wait")
		Equal(t, "saved", p.SavedChanges("unfinished"), "A before")
	})
	t.Run("stops at a refused token", func(t *testing.T) {
		t.Parallel()
		p := newDockerProject(t, nil)
		serveAccount(p, pushToken)
		p.Env = append(p.Env, "GH_TOKEN=github_pat_revoked")
		finished := p.Run(3, "", flags()...).One("run.finished")
		Contains(t, finished.Message, "refused GH_TOKEN")
		Contains(t, finished.Fix, "COPILOT_GITHUB_TOKEN")
	})
}
