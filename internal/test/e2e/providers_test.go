package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// realSecret starts every secret in these tests. The brackets keep a search for it from finding itself.
const (
	realSecret    = "dummy-real-"
	secretPattern = "'dummy-rea[l]-'"
)

// A provider is how a test's model checks each request, and the variables that lead to it, with %s for its address.
type provider struct {
	accepts func(r *http.Request, body []byte) bool
	env     string
	// codexConfig is the user's config.toml, if that leads to it.
	codexConfig string
}

func wantsHeader(name, value string) func(*http.Request, []byte) bool {
	return func(r *http.Request, _ []byte) bool { return r.Header.Get(name) == value }
}

// serve gives the project a service whose model has these turns for the first feature.
func (s provider) serve(p *Project, turns ...turn) *model {
	m := newModelThat(p.TB, s.accepts, map[string][]turn{"001/1": turns})
	p.Env = append(p.Env, strings.Fields(strings.ReplaceAll(s.env, "%s", m.url))...)
	if s.codexConfig != "" {
		p.WriteHomeFile(".codex/config.toml", fmt.Sprintf(s.codexConfig, m.url))
	}
	return m
}

// assertBuildsThrough checks that an agent builds a feature through a service, and that no secret shows in the box's
// variables, processes and files, in what the box sent, or in the run's events. It returns what was sent and the cost.
func assertBuildsThrough(p *Project, s provider, args ...string) (sent string, cost float64) {
	p.Helper()
	m := s.serve(p, searchForKey(secretPattern), turn{say: "Done."})
	run := p.Run(0, "", args...)
	Contains(p, p.Read("seen.txt"), "ralph-box-placeholder-")
	Lacks(p, p.Read("seen.txt")+m.received()+run.Stdout.String(), realSecret)
	Equal(p, "tokens", gjson.Get(run.Stdout.String(), `..#(type=="run.finished").tokens`).Int(), 2*replyTokens)
	return m.received(), run.One("run.finished").CostUSD
}

// newProviderProject starts a parallel test, and returns a project that runs in the image of Claude Code and Codex.
func newProviderProject(t *testing.T) *Project {
	t.Helper()
	t.Parallel()
	p := newDockerProject(t, nil)
	p.Env = append(p.Env, "RALPH_IMAGE="+imageOfClaudeAndCodex(t))
	return p
}

var bothAgentsImage struct {
	sync.Once
	ref string
}

func imageOfClaudeAndCodex(t *testing.T) string {
	t.Helper()
	bothAgentsImage.Do(func() {
		p := newDockerProject(t, nil)
		buildImageOnce(p, "claude and codex", "--fallback-agent=codex")
		serveAccount(p, anthropicKey, bash("touch a"), turn{say: "Done."})
		serveAccount(p, openaiKey)
		bothAgentsImage.ref = p.Run(0, "", "--fallback-agent=codex").One("box.started").Image
	})
	if bothAgentsImage.ref == "" {
		t.Fatal("the image did not build")
	}
	return bothAgentsImage.ref
}

// serveTokens answers requests for a token that contain want.
func serveTokens(t testing.TB, want, answer string) (address string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if body, _ := io.ReadAll(r.Body); !strings.Contains(string(body), want) {
			http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
			return
		}
		fmt.Fprint(w, answer)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

var bedrock = provider{
	accepts: func(r *http.Request, body []byte) bool {
		return hasAWSSignature(r, body, realSecret+"aws") &&
			r.Header.Get("X-Amz-Security-Token") == realSecret+"session"
	},
	env: "CLAUDE_CODE_USE_BEDROCK=1 ANTHROPIC_BEDROCK_BASE_URL=%s AWS_EC2_METADATA_DISABLED=true",
}

func giveAWSProfile(p *Project, secretKey string) {
	p.WriteHomeFile(".aws/config", "[profile work]\nregion = eu-west-1\n")
	p.WriteHomeFile(".aws/credentials", "[work]\naws_access_key_id = AKIDEXAMPLE\n"+
		"aws_secret_access_key = "+secretKey+"\naws_session_token = "+realSecret+"session\n")
	p.Env = append(p.Env, "AWS_PROFILE=work")
}

func giveGoogleLogin(p *Project, refreshToken string) provider {
	tokens := serveTokens(p.TB, "refresh_token="+realSecret+"refresh",
		`{"access_token": "`+realSecret+`access", "token_type": "Bearer", "expires_in": 3600}`)
	p.WriteHomeFile(".config/gcloud/application_default_credentials.json", fmt.Sprintf(
		`{"type": "authorized_user", "client_id": "c", "client_secret": "s", "refresh_token": %q, "token_uri": %q}`,
		refreshToken, tokens))
	return provider{
		accepts: wantsHeader("Authorization", "Bearer "+realSecret+"access"),
		env:     "CLAUDE_CODE_USE_VERTEX=1 ANTHROPIC_VERTEX_BASE_URL=%s/v1 ANTHROPIC_VERTEX_PROJECT_ID=mine",
	}
}

var openRouter = provider{
	accepts: wantsHeader("Authorization", "Bearer "+realSecret+"router"),
	env:     "OPENROUTER_BASE_URL=%s/v1 OPENROUTER_API_KEY=" + realSecret + "router",
}

func localServer(env string) provider {
	wantsNoKey := func(r *http.Request, _ []byte) bool {
		return r.Header.Get("Authorization")+r.Header.Get("X-Api-Key") == ""
	}
	return provider{accepts: wantsNoKey, env: env}
}

func TestClaudeCodesProviders(t *testing.T) {
	t.Parallel()
	needEngine(t)

	t.Run("Bedrock", func(t *testing.T) {
		p := newProviderProject(t)
		giveAWSProfile(p, realSecret+"aws")
		sent, cost := assertBuildsThrough(p, bedrock)
		Contains(t, sent, "/model/eu.anthropic.claude-")
		Equal(t, "has a cost", cost > 0, true)
	})
	t.Run("Bedrock with a profile's ARN", func(t *testing.T) {
		p := newProviderProject(t)
		giveAWSProfile(p, realSecret+"aws")
		const arn = "arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/abc"
		sent, _ := assertBuildsThrough(p, bedrock, "--model", arn)
		Contains(t, sent, arn+"/invoke-with-response-stream")
	})
	t.Run("Bedrock refuses a wrong signature", func(t *testing.T) {
		p := newProviderProject(t)
		giveAWSProfile(p, "another-secret-key")
		bedrock.serve(p)
		finished := p.Run(3, "").One("run.finished")
		Contains(t, finished.Message+finished.Fix, "refused your AWS credentials", "aws sso login")
	})
	t.Run("Vertex", func(t *testing.T) {
		p := newProviderProject(t)
		sent, cost := assertBuildsThrough(p, giveGoogleLogin(p, realSecret+"refresh"))
		Contains(t, sent, "/v1/projects/mine/locations/us-east5/publishers/anthropic/models/claude-")
		Equal(t, "has a cost", cost > 0, true)
	})
	t.Run("Vertex with a login that has expired", func(t *testing.T) {
		p := newProviderProject(t)
		giveGoogleLogin(p, "expired").serve(p)
		Contains(t, p.RefusalOf("run"), "invalid_grant", "gcloud auth application-default login")
	})
	t.Run("OpenRouter", func(t *testing.T) {
		sent, _ := assertBuildsThrough(newProviderProject(t), openRouter, "--model=qwen/qwen3-coder", "--max-cost=5")
		Contains(t, sent, `"model":"qwen/qwen3-coder"`)
	})
	t.Run("a local server", func(t *testing.T) {
		_, cost := assertBuildsThrough(newProviderProject(t), localServer("ANTHROPIC_BASE_URL=%s"))
		Equal(t, "the cost", cost, 0)
	})
	t.Run("a company's proxy, with the user's models and headers", func(t *testing.T) {
		p := newProviderProject(t)
		p.WriteHomeFile(".claude/settings.json", `{"model": "opus"}`)
		sent, _ := assertBuildsThrough(p, provider{
			accepts: func(r *http.Request, _ []byte) bool {
				got := fmt.Sprint(r.Header["Authorization"], r.Header["X-Api-Key"], r.Header["Proxy-Key"])
				return got == "[Bearer "+realSecret+"token] [] ["+realSecret+"header]"
			},
			env: "ANTHROPIC_BASE_URL=%s ANTHROPIC_AUTH_TOKEN=" + realSecret + "token ANTHROPIC_API_KEY=" + realSecret +
				"key ANTHROPIC_CUSTOM_HEADERS=Proxy-Key:" + realSecret + "header ANTHROPIC_DEFAULT_OPUS_MODEL=our-opus",
		})
		Contains(t, sent, `"model":"our-opus"`)
	})
	t.Run("a subscription gets its plan's default model", func(t *testing.T) {
		p := newProviderProject(t)
		p.WriteHomeFile(".claude.json", `{"oauthAccount": {"organizationType": "claude_max"}}`)
		serveAccount(p, subscription, bash("touch a"), turn{say: "Done."})
		_, log := p.Exec(0, "run", "--review=off", "--gate=test=true")
		Contains(t, log, "its own default model", "the subscription in CLAUDE_CODE_OAUTH_TOKEN",
			"Claude Code's default model is claude-opus-")
	})
}

func TestCodexsProviders(t *testing.T) {
	t.Parallel()
	needEngine(t)

	t.Run("a ChatGPT login, renewed on the host", func(t *testing.T) {
		p := newProviderProject(t)
		const login = ".local/state/ralph-box/chatgpt/auth.json"
		p.WriteHomeFile(login, `{"tokens": {"access_token": "`+realSecret+`withdrawn", `+
			`"refresh_token": "`+realSecret+`refresh", "account_id": "mine"}}`)
		const renewed = `{"access_token": "` + realSecret + `access", "refresh_token": "next"}`
		tokens := serveTokens(t, realSecret+"refresh", renewed)
		assertBuildsThrough(p, provider{
			accepts: func(r *http.Request, body []byte) bool {
				return r.Header.Get("Authorization") == "Bearer "+realSecret+"access" &&
					r.Header.Get("ChatGPT-Account-ID") == "mine" && gjson.GetBytes(body, "store").Raw == "false"
			},
			env:         "CODEX_REFRESH_TOKEN_URL_OVERRIDE=" + tokens,
			codexConfig: "chatgpt_base_url = '%s'",
		}, "--agent=codex")
		Contains(t, Sh(t, p.Home, "cat "+login), `"next"`)
	})
	t.Run("OpenRouter", func(t *testing.T) {
		sent, _ := assertBuildsThrough(newProviderProject(t), openRouter, "--agent=codex", "--model=qwen/qwen3-coder")
		Contains(t, sent, `"model":"qwen/qwen3-coder"`)
	})
	t.Run("a local server from the user's config", func(t *testing.T) {
		p := newProviderProject(t)
		p.WriteHomeFile(".codex/config.toml", "model = 'qwen3'\nmodel_provider = 'ollama'\n")
		sent, cost := assertBuildsThrough(p, localServer("CODEX_OSS_BASE_URL=%s/v1"), "--agent=codex")
		Contains(t, sent, `"model":"qwen3"`)
		Equal(t, "the cost", cost, 0)
	})
}

func TestClaudeCodeFetchesFromAnAllowedHost(t *testing.T) {
	p := newProviderProject(t)
	site := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "the page's own words")
	}))
	listener, err := net.Listen("tcp", "127.0.0.2:0") // an agent asks no proxy for 127.0.0.1
	Must(t, err, site.Listener.Close())
	site.Listener = listener
	site.StartTLS()
	defer site.Close()

	m := newModel(t, "X-Api-Key", APIKey, map[string][]turn{
		"001/1": {
			{tool: "WebFetch", input: fmt.Sprintf(`{"url": %q, "prompt": "Sum it up"}`, site.URL)},
			bash("touch a"), {say: "Done."},
		},
		"none": {{say: "A summary."}},
	})
	p.Env = append(p.Env, "ANTHROPIC_BASE_URL="+m.url, "ANTHROPIC_API_KEY="+APIKey)
	p.Run(0, "", "--allow-host", listener.Addr().String(), "--env=NODE_TLS_REJECT_UNAUTHORIZED=0")
	Contains(t, m.received(), "the page's own words")
}

func TestCodexCompactsItsContext(t *testing.T) {
	p := newProviderProject(t)
	m := newModel(t, "Authorization", "Bearer sk-key", map[string][]turn{
		"001/1":           {{shell: "touch a", context: 30000}, {compacts: true}},
		"001/1/compacted": {{say: "Done."}},
	})
	p.Env = append(p.Env, "OPENAI_BASE_URL="+m.url+"/v1", "OPENAI_API_KEY=sk-key")
	s := p.Run(0, "", "--agent=codex", "--agent-arg=-c", "--agent-arg=model_auto_compact_token_limit=25000")
	Contains(t, m.received(), compactedContext)
	Equal(t, "replies that were counted", len(s.All("model.replied")), 3)
}

func TestSlowOpencodesProviders(t *testing.T) {
	skipUnlessSlow(t)
	t.Parallel()
	for name, c := range map[string]struct {
		provider
		cost float64
	}{
		"openrouter/qwen/qwen3-coder": {openRouter, 2 * statedCost},
		"ollama/qwen3":                {localServer("OLLAMA_HOST=%s/v1"), 0},
	} {
		t.Run(name, func(t *testing.T) {
			p := newDockerProject(t, nil)
			buildImageOnce(p, "opencode", "--agent=opencode")
			sent, cost := assertBuildsThrough(p, c.provider, "--agent=opencode", "--model="+name)
			_, id, _ := strings.Cut(name, "/")
			Contains(t, sent, `"model":"`+id+`"`)
			Equal(t, "the cost", cost, c.cost)
		})
	}
}
