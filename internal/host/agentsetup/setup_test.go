package agentsetup

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const (
	claudeFile   = "home/.claude/settings.json"
	codexFile    = "home/.codex/config.toml"
	opencodeFile = "home/.config/opencode/opencode.json"
	chatGPTFile  = "state/chatgpt/auth.json"
	googleFile   = `{"type":"authorized_user","client_id":"c","client_secret":"s","refresh_token":"r"}`
)

var ownProvider = Files{codexFile: `model = "theirs"
	model_provider = "x"
	model_providers.x = {base_url = "https://x.example/a", env_key = "MINE"}`}

// A machine is an agent's command line, its environment, and the files in home/, project/ and state/.
type machine struct {
	agent, env string
	files      Files
}

// find returns the setup on a machine that has nothing else.
func (m machine) find(t *testing.T) (Setup, error) {
	t.Helper()
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		t.Setenv(name, "")
	}
	dir := folder.Dir(t.TempDir())
	m.files.Write(t, string(dir))
	t.Setenv("HOME", dir.Path("home"))
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	Files{"google.json": googleFile}.Write(t, string(dir))
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", dir.Path("google.json"))
	for entry := range strings.FieldsSeq(m.env) {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	words := strings.Fields(m.agent)
	agent := link.Agent{Name: words[0], Args: words[1:]}
	if len(words) == 2 && !strings.HasPrefix(words[1], "-") {
		agent = link.Agent{Name: words[0], Model: words[1]}
	}
	return Machine{
		StateRoot:   folder.Dir(dir.Path("state")),
		Project:     folder.Dir(dir.Path("project")),
		BoxVariable: func(string) string { return "" },
	}.Find(t.Context(), agent)
}

func TestModelIsChosenAsAtHome(t *testing.T) {
	user := Files{claudeFile: "\ufeff{\"model\": \"users\", // mine\r\n}"}
	both := Files{claudeFile: `{"model":"users"}`, "project/.claude/settings.json": `{"model":"projects"}`}
	for want, m := range map[string]machine{
		"its own default model, since none is set":           {"claude", "", nil},
		"flag, from ralph-box's settings":                    {"claude flag", "ANTHROPIC_MODEL=variable", both},
		"arg, from --agent-arg":                              {"claude --model=arg", "ANTHROPIC_MODEL=variable", nil},
		"variable, from ANTHROPIC_MODEL":                     {"claude", "ANTHROPIC_MODEL=variable", both},
		"projects, from the project's .claude/settings.json": {"claude", "", both},
		"users, from ~/.claude/settings.json":                {"claude", "ANTHROPIC_DEFAULT_MODEL=last", user},
		"last, from ANTHROPIC_DEFAULT_MODEL":                 {"claude", "ANTHROPIC_DEFAULT_MODEL=last", nil},
		"m, from ANTHROPIC_MODEL in ~/.claude/settings.json": {
			"claude", "ANTHROPIC_MODEL=variable", Files{claudeFile: `{"env":{"ANTHROPIC_MODEL":"m"}}`},
		},
		"deep, from ~/.codex/config.toml": {
			"codex", "", Files{codexFile: "model = 'plain'\nprofile = 'p'\n[profiles.p]\nmodel = 'deep'\n"},
		},
		"mini, from ~/.codex/cheap.config.toml": {
			"codex --profile=cheap", "",
			Files{codexFile: "model='pro'", "home/.codex/cheap.config.toml": "model='mini'"},
		},
		"lite, from GEMINI_MODEL in ~/.gemini/.env": {
			"gemini", "", Files{"home/.gemini/.env": "GEMINI_MODEL='lite'\r\n"},
		},
		"o3, from --agent-arg":     {`codex -c model="o3"`, "", Files{codexFile: "model = 'plain'"}},
		"flash, from GEMINI_MODEL": {"gemini", "GEMINI_MODEL=flash", nil},
		"pro, from ~/.gemini/settings.json": {
			"gemini", "", Files{"home/.gemini/settings.json": `{"model":{"name":"pro"}}`},
		},
		"openai/x, from ~/.config/opencode/opencode.json": {
			"opencode", "M=openai/x", Files{opencodeFile: `{"model":"{env:M}"}`, opencodeFile + "c": "{}"},
		},
	} {
		setup, err := m.find(t)
		Must(t, err)
		Equal(t, "the model", setup.Describe().DescribeModel(), want)
		Equal(t, "the warnings", fmt.Sprint(setup.Warnings), "[]")
	}
}

func TestModelFromTheUsersArgumentsIsNotGivenTwice(t *testing.T) {
	setup, err := machine{"codex -m o3 --oss", "", Files{codexFile: "model='x'\nmodel_reasoning_effort='high'"}}.find(t)
	Must(t, err)
	var agent link.Agent
	setup.Apply(&agent)
	Equal(t, "the model", agent.Model, "o3")
	Equal(t, "the arguments", fmt.Sprint(agent.Args), `[-c model_reasoning_effort="high" --oss]`)
}

func TestOnlyModelVariablesGoIntoTheBox(t *testing.T) {
	setup, err := machine{
		"claude", "CLAUDE_CODE_OAUTH_TOKEN=t ANTHROPIC_DEFAULT_OPUS_MODEL=o ANTHROPIC_CUSTOM_HEADERS=Key:secret",
		Files{
			claudeFile:          `{"env":{"MAX_THINKING_TOKENS":9000,"ANTHROPIC_API_KEY":"a","DATABASE":"b"}}`,
			"home/.claude.json": `{"oauthAccount":{"organizationType":"claude_max"}}`,
		},
	}.find(t)
	Must(t, err)
	Equal(t, "the variables", fmt.Sprint(setup.Env),
		"[ANTHROPIC_DEFAULT_OPUS_MODEL=o MAX_THINKING_TOKENS=9000 CLAUDE_CODE_SUBSCRIPTION_TYPE=max]")
	Equal(t, "the gateway's headers", fmt.Sprint(setup.Accounts[0].Header), "map[Key:[secret]]")
}

func TestLoginIsChosenAsAtHome(t *testing.T) {
	const router = "OPENROUTER_API_KEY=k "
	chatGPT := Files{chatGPTFile: "{}"}
	for _, c := range []struct {
		machine
		want string // the login, and then its endpoint's path
	}{
		{
			machine{"claude", "ANTHROPIC_API_KEY=k ANTHROPIC_AUTH_TOKEN=t", nil},
			"ANTHROPIC_AUTH_TOKEN at api.anthropic.com",
		},
		{
			machine{"claude", router + "CLAUDE_CODE_OAUTH_TOKEN=t ANTHROPIC_BASE_URL=https://openrouter.ai/api", nil},
			"OPENROUTER_API_KEY at openrouter.ai/api",
		},
		{
			machine{"claude", "ANTHROPIC_BASE_URL=http://proxy ANTHROPIC_CUSTOM_HEADERS=X-Key:a-long-secret", nil},
			"your own headers at proxy",
		},
		{
			machine{"codex", "OPENAI_BASE_URL=http://localhost:8080", chatGPT},
			"the local server at localhost:8080, which counts as free/v1",
		},
		{
			machine{"codex", "OPENAI_API_KEY=k", Files{codexFile: "openai_base_url = 'https://proxy.example/v1'"}},
			"OPENAI_API_KEY at proxy.example/v1",
		},
		{
			machine{"opencode anthropic/x", "ANTHROPIC_API_KEY=k", Files{
				opencodeFile: `{"provider":{"anthropic":{"options":{"baseURL":"https://proxy.example/a/v1"}}}}`,
			}},
			"ANTHROPIC_API_KEY at proxy.example/a",
		},
		{machine{"claude", "AWS_REGION=eu-west-1 CLAUDE_CODE_USE_BEDROCK=0 OPENAI_BASE_URL=nonsense", nil}, ""},
		{machine{"claude", "", Files{"home/.claude/.credentials.json": `{"claudeAiOauth":{"accessToken":"t"}}`}}, ""},
		{
			machine{"claude", "CLAUDE_CODE_USE_BEDROCK=1 ANTHROPIC_API_KEY=k AWS_REGION=eu-west-1", nil},
			"your AWS credentials at bedrock-runtime.eu-west-1.amazonaws.com",
		},
		{
			machine{"claude", "CLAUDE_CODE_USE_BEDROCK=true AWS_BEARER_TOKEN_BEDROCK=t", nil},
			"AWS_BEARER_TOKEN_BEDROCK at bedrock-runtime.us-east-1.amazonaws.com",
		},
		{
			machine{"claude", "CLAUDE_CODE_USE_VERTEX=1 ANTHROPIC_VERTEX_PROJECT_ID=p", nil},
			"your Google Cloud credentials at us-east5-aiplatform.googleapis.com/v1",
		},
		{machine{"claude anthropic/x", router + "ANTHROPIC_API_KEY=k", nil}, "OPENROUTER_API_KEY at openrouter.ai/api"},
		{machine{"claude a/x", router + "ANTHROPIC_BASE_URL=https://proxy.example", nil}, ""},
		{machine{"claude opus", router, nil}, ""},
		{
			machine{"claude", "ANTHROPIC_BASE_URL=http://localhost:11434 ANTHROPIC_AUTH_TOKEN=ollama", nil},
			"the local server at localhost:11434, which counts as free",
		},
		{
			machine{"claude", "ANTHROPIC_BASE_URL=http://localhost:4000 ANTHROPIC_AUTH_TOKEN=sk-1", nil},
			"ANTHROPIC_AUTH_TOKEN at localhost:4000",
		},
		{machine{"codex", "OPENAI_API_KEY=k", chatGPT}, "the ChatGPT login at chatgpt.com/backend-api/codex"},
		{machine{"codex", "OPENAI_API_KEY=k CODEX_API_KEY=k", chatGPT}, "CODEX_API_KEY at api.openai.com/v1"},
		{
			machine{"codex", "OPENAI_API_KEY=k OPENAI_BASE_URL=https://proxy.example", chatGPT},
			"OPENAI_API_KEY at proxy.example/v1",
		},
		{machine{"codex", "", Files{"home/.codex/auth.json": `{"tokens":{"access_token":"t"}}`}}, ""},
		{machine{"opencode", "", chatGPT}, ""},
		{machine{"codex qwen/x", router, nil}, "OPENROUTER_API_KEY at openrouter.ai/api/v1"},
		{machine{"codex", "OLLAMA_HOST=gpu", nil}, "the local server at gpu:11434, which counts as free/v1"},
		{
			machine{"codex", "OPENAI_API_KEY=k", Files{codexFile: "model_provider = 'lmstudio'"}},
			"the local server at localhost:1234, which counts as free/v1",
		},
		{
			machine{"codex", "OPENAI_API_KEY=k MINE=k", ownProvider},
			"MINE at x.example/a",
		},
		{machine{"opencode openrouter/a/b", router, nil}, "OPENROUTER_API_KEY at openrouter.ai/api/v1"},
		{machine{"opencode ollama/x", "", nil}, "the local server at 127.0.0.1:11434, which counts as free/v1"},
		{
			machine{"opencode llama/x", "", Files{
				opencodeFile: `{"provider":{"llama":{"options":{"baseURL":"http://10.0.0.2:8080/v1"}}}}`,
			}},
			"the local server at 10.0.0.2:8080, which counts as free/v1",
		},
		{
			machine{"custom", "CLAUDE_CODE_OAUTH_TOKEN=t OPENAI_API_KEY=k ANTHROPIC_BASE_URL=http://localhost", nil},
			"OPENAI_API_KEY at api.openai.com/v1",
		},
	} {
		setup, err := c.find(t)
		Must(t, err)
		got := []string{setup.Describe().Login}
		for _, account := range setup.Accounts {
			got = append(got, account.Endpoint.Path)
		}
		Equal(t, c.agent+" with "+c.env, strings.Join(got, ""), c.want)
	}
}

func TestSetupThatCannotWorkIsRefused(t *testing.T) {
	for want, m := range map[string]machine{
		"only in Claude Code, so opencode cannot use CLAUDE_CODE_OAUTH_TOKEN": {
			"opencode", "CLAUDE_CODE_OAUTH_TOKEN=t", nil,
		},
		"opencode cannot use ANTHROPIC_API_KEY": {
			"opencode anthropic/x", "ANTHROPIC_API_KEY=sk-ant-oat01-t OPENAI_API_KEY=k", nil,
		},
		"OPENAI_BASE_URL is not an http":      {"codex", "OPENAI_API_KEY=k OPENAI_BASE_URL=nonsense", nil},
		"a line that is no header":            {"claude", "ANTHROPIC_API_KEY=k ANTHROPIC_CUSTOM_HEADERS=secret", nil},
		"no Google Cloud project is named":    {"claude", "CLAUDE_CODE_USE_VERTEX=1", nil},
		"cannot read AWS's settings":          {"claude", "CLAUDE_CODE_USE_BEDROCK=1 AWS_PROFILE=absent", nil},
		"does not support Microsoft":          {"claude", "CLAUDE_CODE_USE_FOUNDRY=1 ANTHROPIC_API_KEY=k", nil},
		"OPENROUTER_API_KEY is not set":       {"opencode openrouter/a/b", "OPENAI_API_KEY=k", nil},
		"which has no base_url":               {"codex", "", Files{codexFile: "model_provider = 'x'"}},
		"MINE is not set":                     {"codex", "", ownProvider},
		"which is named as at OpenRouter":     {"claude qwen/x", "ANTHROPIC_API_KEY=k", nil},
		"reaches Vertex only for Claude Code": {"gemini", "GOOGLE_GENAI_USE_VERTEXAI=true GOOGLE_API_KEY=k", nil},
		// The token is likely that proxy's, and must not go to Anthropic.
		"settings.json sets ANTHROPIC_BASE_URL": {
			"claude", "ANTHROPIC_AUTH_TOKEN=t", Files{claudeFile: `{"env":{"ANTHROPIC_BASE_URL":"https://proxy"}}`},
		},
		// A box writes the project's files, so they cannot send the host anywhere.
		"a provider that ralph-box cannot reach": {"opencode", "OPENAI_API_KEY=k", Files{
			"project/opencode.json": `{"model":"x/y","provider":{"x":{"options":{"baseURL":"http://localhost"}}}}`,
		}},
	} {
		_, err := m.find(t)
		Contains(t, fmt.Sprint(err), want)
	}
}

func TestSettingsThatAreNotFollowedAreNamed(t *testing.T) {
	for want, m := range map[string]machine{
		"~/.claude/settings.json sets CLAUDE_CODE_USE_BEDROCK": {
			"claude", "ANTHROPIC_API_KEY=sk-ant-k",
			Files{claudeFile: `{"model":"us.anthropic.x","env":{"CLAUDE_CODE_USE_BEDROCK":"1"}}`},
		},
		"apiKeyHelper in": {
			"claude", "", Files{claudeFile: `{"apiKeyHelper":"vault"}`},
		},
		"MINE is not set": {"codex", "OPENAI_API_KEY=k", ownProvider},
		"cannot reach": {
			"opencode", "OPENAI_API_KEY=k", Files{opencodeFile: `{"model":"github-copilot/x"}`},
		},
		"~/.claude/settings.json cannot be read":              {"claude", "", Files{claudeFile: `{"model":"x"`}},
		"~/.codex/config.toml cannot be read":                 {"codex", "", Files{codexFile: "model = x"}},
		"the custom agent cannot use CLAUDE_CODE_OAUTH_TOKEN": {"custom", "CLAUDE_CODE_OAUTH_TOKEN=t", nil},
	} {
		setup, err := m.find(t)
		Must(t, err)
		Contains(t, fmt.Sprint(setup.Warnings), want)
		Equal(t, "the model", setup.Model.Value, "")
	}
}

func TestOpencodesKeyComesFromTheFileThatItNames(t *testing.T) {
	setup, err := machine{"opencode x/y", "", Files{
		opencodeFile: `{"provider":{"x":{"options":{"baseURL":"http://localhost","apiKey":"{file:~/key}"}}}}`,
		"home/key":   "the-key\n",
	}}.find(t)
	Must(t, err)
	Equal(t, "the key", setup.Accounts[0].Secret, "the-key")
}

func TestVertexKeepsToOneProjectAndFollowsTheRegion(t *testing.T) {
	setup, err := machine{"claude", "CLAUDE_CODE_USE_VERTEX=1 ANTHROPIC_VERTEX_PROJECT_ID=p", nil}.find(t)
	Must(t, err)
	for place, want := range map[string]string{
		"p/locations/global":       "https://aiplatform.googleapis.com/v1",
		"p/locations/eu":           "https://aiplatform.eu.rep.googleapis.com/v1",
		"p/locations/europe-west1": "https://europe-west1-aiplatform.googleapis.com/v1",
		"other/locations/global":   "only requests for the Google Cloud project p",
	} {
		endpoint, err := setup.Accounts[0].Route("/v1/projects/" + place + "/publishers")
		Contains(t, fmt.Sprint(endpoint, err), want)
	}
}
