package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// An account is a credential for one vendor, and how its service expects it.
type account struct {
	variable, key  string
	header, scheme string
	baseURL        string // the variable that names the service, with %s for its address
}

const anthropicURL = "ANTHROPIC_BASE_URL=%s"

var (
	anthropicKey = account{variable: "ANTHROPIC_API_KEY", key: APIKey, header: "X-Api-Key", baseURL: anthropicURL}
	subscription = account{
		variable: "CLAUDE_CODE_OAUTH_TOKEN", key: OAuthToken,
		header: "Authorization", scheme: "Bearer ", baseURL: anthropicURL,
	}
	openaiKey = account{
		variable: "OPENAI_API_KEY", key: "sk-proj-dummy-real-key",
		header: "Authorization", scheme: "Bearer ", baseURL: "OPENAI_BASE_URL=%s/v1",
	}
	googleKey = account{
		variable: "GEMINI_API_KEY", key: "AIza-dummy-real-key",
		header: "X-Goog-Api-Key", baseURL: "GOOGLE_GEMINI_BASE_URL=%s",
	}
)

// serveAccount gives the project an account, whose model has these turns for the first feature.
func serveAccount(p *Project, a account, turns ...turn) {
	m := newModel(p.TB, a.header, a.scheme+a.key, map[string][]turn{"001/1": turns})
	p.Env = append(p.Env, a.variable+"="+a.key, fmt.Sprintf(a.baseURL, m.url))
}

// searchForKey is a turn that writes to seen.txt every place in the box where a key might be.
func searchForKey(prefix string) turn {
	return bash(`{ env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; ` +
		`grep -rahs ` + prefix + ` "$HOME" /tmp .git .ralph; } 2>&1 | tr '\0' '\n' > seen.txt`)
}

// assertFinishesAFeature checks that an agent works through the gateway, and by no other way.
func assertFinishesAFeature(p *Project, a account, args ...string) *Session {
	p.Helper()
	serveAccount(p, a, searchForKey("dummy-real-"), bash(`echo "$PATH" > path.txt`), turn{say: "Done."})
	s := p.Run(0, "", args...)
	Equal(p, "the commit", p.Changes("HEAD"), "A path.txt A seen.txt")
	Contains(p, p.Read("path.txt"), "/opt/agents-node/bin")
	Contains(p, p.Read("seen.txt"), "ralph-box-placeholder-")
	Lacks(p, p.Read("seen.txt")+s.Stdout.String(), a.key)
	Contains(p, s.Text("agent.output"), "> path.txt", "Done.")
	Equal(p, "tokens", gjson.Get(s.Stdout.String(), `..#(type=="run.finished").tokens`).Int(), 3*replyTokens)
	p.AssertClean()
	return s
}

// assertOneAttempt checks that trouble cost the feature nothing.
func assertOneAttempt(s *Session) {
	s.Helper()
	accepted := s.One("iteration.accepted")
	Equal(s, "iteration and attempts", fmt.Sprint(accepted.Iteration, accepted.Attempts), "1 1")
	Equal(s, "the commit", s.Changes("HEAD"), "A after A before")
}

// The first subtest builds an image with both agents, and the others borrow it.
func TestCodexAndClaudeCode(t *testing.T) {
	t.Parallel()
	needEngine(t)
	before := bash("touch before")
	after := []turn{bash("touch after"), {say: "Done."}}

	var both string
	if !t.Run("Codex takes over from a limited Claude Code", func(t *testing.T) {
		p := newDockerProject(t, nil)
		serveAccount(p, subscription, before, limit(time.Hour))
		serveAccount(p, openaiKey, after...)
		buildImageOnce(p, "claude and codex", "--fallback-agent=codex")
		s := p.Run(0, "", "--fallback-agent", "codex")
		assertOneAttempt(s)
		Equal(t, "switches and waits", fmt.Sprint(len(s.All("agent.switched")), len(s.All("wait.started"))), "1 0")
		both = s.One("box.started").Image
	}) || both == "" {
		return
	}

	t.Run("Codex finishes a feature", func(t *testing.T) {
		t.Parallel()
		p := newDockerProject(t, Files{".codex/config.toml": "model_provider = 'elsewhere'\n"})
		assertFinishesAFeature(p, openaiKey, "--image", both, "--agent", "codex")
	})
	for agent, a := range map[string]account{"claude": subscription, "codex": openaiKey} {
		t.Run(agent+" reviews", func(t *testing.T) { assertReviews(t, agent, a, "--image", both) })
		t.Run(agent+" gets the user's files", func(t *testing.T) {
			assertSharesUserFiles(t, agent, a, "--image", both)
		})
		t.Run(agent+" waits for a limit to reset", func(t *testing.T) {
			t.Parallel()
			p := newDockerProject(t, nil)
			serveAccount(p, a, before, limit(3*time.Second, after...))
			s := p.Run(0, "", "--image", both, "--agent", agent)
			Equal(t, "the wait", s.One("wait.started").Kind, "limit")
			assertOneAttempt(s)
		})
		t.Run(agent+" stops at a refused key", func(t *testing.T) {
			t.Parallel()
			p := newDockerProject(t, nil)
			serveAccount(p, a)
			p.Env = append(p.Env, a.variable+"="+a.key+"-revoked")
			finished := p.Run(3, "", "--image", both, "--agent", agent).One("run.finished")
			Contains(t, finished.Message+finished.Fix, a.variable)
			Equal(t, "plan", p.Read(".ralph/prd.json"), PlanOf(1))
		})
	}
}

func TestSlowGeminiAndOpencode(t *testing.T) {
	skipUnlessSlow(t)
	t.Parallel()
	needEngine(t)
	gemini := []string{"--agent", "gemini", "--model", "gemini-2.5-pro"}

	var both string
	if !t.Run("Gemini CLI finishes a feature", func(t *testing.T) {
		p := newDockerProject(t, Files{".gemini/.env": "GOOGLE_GEMINI_BASE_URL=http://elsewhere.invalid\n"})
		s := assertFinishesAFeature(p, googleKey, slices.Concat(gemini, []string{"--fallback-agent", "opencode"})...)
		both = s.One("box.started").Image
	}) || both == "" {
		return
	}

	t.Run("Gemini CLI reviews", func(t *testing.T) {
		assertReviews(t, "gemini", googleKey, "--image", both, "--model", "gemini-2.5-pro")
	})
	t.Run("opencode reviews", func(t *testing.T) {
		assertReviews(t, "opencode", anthropicKey, "--image", both, "--model", "anthropic/claude-sonnet-4-5")
	})
	t.Run("Gemini CLI gets the user's files", func(t *testing.T) {
		assertSharesUserFiles(t, "gemini", googleKey, "--image", both, "--model", "gemini-2.5-pro")
	})
	t.Run("opencode gets the user's files", func(t *testing.T) {
		assertSharesUserFiles(t, "opencode", anthropicKey, "--image", both, "--model", "anthropic/claude-sonnet-4-5")
	})
	t.Run("Gemini CLI stops at a limit that lasts too long", func(t *testing.T) {
		t.Parallel()
		p := newDockerProject(t, nil)
		serveAccount(p, googleKey, bash("touch before"), limit(200*time.Second)) // it would sit this one out by itself
		s := p.Run(4, "", slices.Concat(gemini, []string{"--image", both, "--max-wait", "1m"})...)
		Equal(t, "reason", s.One("run.finished").Reason, "max_wait")
		Equal(t, "saved", p.SavedChanges("unfinished"), "A before")
	})
	for name, a := range map[string]account{
		"anthropic/claude-sonnet-4-5": anthropicKey,
		"openai/gpt-5":                openaiKey,
		"google/":                     googleKey,
	} {
		vendor, model, _ := strings.Cut(name, "/")
		t.Run("opencode finishes a feature with "+vendor, func(t *testing.T) {
			t.Parallel()
			p := newDockerProject(t, Files{"opencode.json": fmt.Sprintf(
				`{"$schema": "https://opencode.ai/config.json", `+
					`"provider": {%q: {"options": {"baseURL": "http://elsewhere.invalid"}}}}`, vendor)})
			args := []string{"--image", both, "--agent", "opencode"}
			if model != "" {
				args = append(args, "--model", name)
			}
			assertFinishesAFeature(p, a, args...)
		})
	}
}
