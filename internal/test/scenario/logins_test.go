package scenario

import (
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestCustomAgentCannotSpendAClaudeSubscription(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(2)})
	requests := p.ServeModel(Answer{})
	p.Env = append(p.Env, "ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN="+OAuthToken)
	const reason = "only in Claude Code, so the custom agent cannot use CLAUDE_CODE_OAUTH_TOKEN"

	Contains(t, p.Run(0, WriteOne, "--once").Stdout.String(), reason) // a command that needs no model still runs
	const asks = `curl -s -H "Authorization: Bearer $CLAUDE_CODE_OAUTH_TOKEN" -d {} "$ANTHROPIC_BASE_URL/v1/messages"`
	Contains(t, p.Run(2, asks).One("run.finished").Message, reason)
	Equal(t, "requests that reached the service", requests.Load(), 0)
}

func TestLoginStoresNoClaudeSubscription(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	login := p.Command("login")
	login.Stdin = strings.NewReader(OAuthToken)
	_, said := p.ExecCommand(2, login)
	Contains(t, said, "Anthropic's terms", "keep it in CLAUDE_CODE_OAUTH_TOKEN")
	Equal(t, "files with the token", Sh(t, p.Home, "grep -rl "+OAuthToken+" . || true"), "")
}

func TestChatGPTLoginIsMadeApartFromTheUsersOwn(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	p.WriteHomeFile(".codex/auth.json", "the user's own")
	p.WriteHomeFile("bin/codex", `#!/bin/sh
		[ "$1 $4" = "login --device-auth" ] || exit 1
		echo '{"tokens": {"access_token": "new"}}' > "${CODEX_HOME:-$HOME/.codex}/auth.json"`)
	Sh(t, p.Home, "chmod +x bin/codex")
	p.Env = []string{"PATH=" + p.Home + "/bin:" + os.Getenv("PATH")}
	login := func() string { return p.Doctor(0, "--engine=none", "--agent-cmd=true") }

	p.OutputOf("login", "--vendor=chatgpt", "--device-auth")
	_, said := p.Exec(1, "login", "--vendor=chatgpt")
	Contains(t, said, "Codex did not log in")
	Contains(t, login(), "Codex uses the ChatGPT login at chatgpt.com")
	Equal(t, "the user's login", Sh(t, p.Home, "cat .codex/auth.json"), "the user's own")

	p.OutputOf("login", "--forget")
	Contains(t, login(), "Codex has no login")
}

func TestCursorsKeyEntersABoxOnlyByName(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	p.Env = []string{"CURSOR_API_KEY=key_of_the_test"}
	p.WriteHomeFile(".cursor/auth.json", `{"accessToken": "the-users-login"}`)
	Contains(t, p.RefusalOf("run", "--agent=cursor"), "Cursor cannot use the gateway", "--env CURSOR_API_KEY")

	p.Env = nil
	Contains(t, p.RefusalOf("run", "--agent=cursor", "--env=CURSOR_API_KEY"), "CURSOR_API_KEY is not set")
}

func TestLocalServerNeedsNoKeyAndCostsNothing(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	p.ServeLocalModel()
	s := p.Run(0, AskModel+" && "+WriteOne, "--max-cost=0.000001")
	Contains(t, s.Stdout.String(), "the local server at 127.0.0.1:", "--max-cost may never be reached")
	Lacks(t, s.Stdout.String(), "highest price", "unpriced")
	finished := gjson.Get(s.Stdout.String(), `..#(type=="run.finished").[tokens,cost_usd]`)
	Equal(t, "tokens and cost", finished.Raw, "[1100,0]")
}

func TestEachFeatureIsBuiltWithItsModel(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": `{"features": [
		{"id": "a", "description": "Easy", "model": "small"},
		{"id": "b", "description": "Hard", "model": "small"},
		{"id": "c", "description": "A table", "model": "User"}]}`})
	const agent = `echo $RALPH_FEATURE_ID=$RALPH_MODEL >> ~/models
		[ $RALPH_FEATURE_ID$RALPH_MODEL = bsmall ] || touch $RALPH_FEATURE_ID`
	p.Run(0, agent, "--model=usual", "--escalate-model=large")
	Equal(t, "the models", Sh(t, p.Home, "uniq models | xargs"), "a=small b=small b=large c=usual")
	Equal(t, "the report", gjson.Get(p.OutputOf("report", "--json"), `models.#.[model,accepted]|@ugly`).Raw,
		`[["large",1],["small",1],["usual",1]]`)
}

func TestModelWithoutALoginIsRefusedBeforeTheRun(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": `[{"id": "a", "description": "One", "model": "google/gemini"}]`})
	p.Env = []string{"OPENAI_API_KEY=sk-of-the-test"}
	Contains(t, p.RefusalOf("run", "--engine=none", "--agent=opencode"),
		"feature a names the model google/gemini, but opencode needs a key, and GEMINI_API_KEY is not set")
}

func TestDoctorNamesEachAgentsLoginAndModel(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	p.Env = []string{"CLAUDE_CODE_OAUTH_TOKEN=" + OAuthToken, "ANTHROPIC_MODEL=opus", "OLLAMA_HOST=127.0.0.1:9"}
	p.WriteHomeFile(".codex/config.toml", "model = 'qwen3'\n")
	Contains(t, p.Doctor(0, "--engine=none", "--agent-cmd=true"),
		"Claude Code uses the subscription in CLAUDE_CODE_OAUTH_TOKEN at api.anthropic.com",
		"with opus, from ANTHROPIC_MODEL",
		"Codex uses the local server at 127.0.0.1:9, which counts as free, with qwen3, from ~/.codex/config.toml",
		"Gemini CLI has no login", "opencode cannot use CLAUDE_CODE_OAUTH_TOKEN")
}
