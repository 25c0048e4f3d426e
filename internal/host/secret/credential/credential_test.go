package credential

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/model"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func emptyRoot(t *testing.T) folder.Dir {
	for _, v := range variables {
		t.Setenv(v.name, "")
	}
	return folder.Dir(t.TempDir())
}

func store(t *testing.T, root folder.Dir, secret string) {
	t.Helper()
	_, err := Credential{Kind: KindOf(secret, ""), Secret: secret}.Store(root)
	Must(t, err)
}

func secrets(t *testing.T, root folder.Dir) string {
	t.Helper()
	var all []string
	for _, vendor := range []model.Vendor{model.Anthropic, model.OpenAI, model.Google, model.Cursor} {
		c, err := Find(root, vendor)
		Must(t, err)
		all = append(all, c.Secret)
	}
	return strings.Join(all, ",")
}

func TestEnvironmentOutranksLogin(t *testing.T) {
	root := emptyRoot(t)
	store(t, root, "sk-stored")
	for _, name := range []string{"CODEX_API_KEY", "OPENAI_API_KEY"} {
		t.Setenv(name, " from-"+name+"\n")
		c, err := Find(root, model.OpenAI)
		Must(t, err)
		Equal(t, name, c, Credential{Vendor: model.OpenAI, Kind: OpenAIKey, Secret: "from-" + name, Source: name})
	}
	t.Setenv("GOOGLE_API_KEY", "two words")
	_, err := Find(root, model.Google)
	Contains(t, fmt.Sprint(err), "GOOGLE_API_KEY is empty, or has a space")
	none, err := Find(root, model.Anthropic)
	Must(t, err)
	Equal(t, "another vendor's", none, Credential{})
}

func TestEachVendorKeepsItsOwnKey(t *testing.T) {
	root := emptyRoot(t)
	const old = `{"anthropic":{"kind":"CLAUDE_CODE_OAUTH_TOKEN","secret":"old"}}`
	Must(t, os.WriteFile(root.Path(fileName), []byte(old), 0o600))
	for _, secret := range []string{"sk-1", "AIza2", "key_3", "sk-4"} {
		store(t, root, secret)
	}
	Equal(t, "stored", secrets(t, root), "old,sk-4,AIza2,key_3")
	c, _ := Find(root, model.Anthropic)
	Equal(t, "a subscription of Anthropic's", c.IsSubscription() && c.Vendor == model.Anthropic, true)
	Must(t, Forget(root, model.Google))
	Equal(t, "with one forgotten", secrets(t, root), "old,sk-4,,key_3")
	Must(t, Forget(root, ""))
	Equal(t, "with all forgotten", secrets(t, root), ",,,")
}

func TestLoginMendsADamagedFile(t *testing.T) {
	for content, want := range map[string]string{
		`{"anthropic":`: "new,,,",
		`{"openai":{"kind":"ANTHROPIC_API_KEY","secret":"a"},` +
			`"cursor":{"kind":"CURSOR_API_KEY","secret":"b"}}`: "new,,,b",
	} {
		root := emptyRoot(t)
		Must(t, os.WriteFile(root.Path(fileName), []byte(content), 0o600))
		_, err := Find(root, model.OpenAI)
		Contains(t, fmt.Sprint(err), "cannot be read")
		store(t, root, "new")
		Equal(t, content, secrets(t, root), want)
	}
}

func TestAnthropicsVariablesAreTakenInClaudeCodesOrder(t *testing.T) {
	root := emptyRoot(t)
	for _, kind := range []Kind{OAuthToken, APIKey, AuthToken} {
		t.Setenv(string(kind), "value")
		c, err := Find(root, model.Anthropic)
		Must(t, err)
		Equal(t, "kind", c.Kind, kind)
	}
}

func TestASubscriptionIsNeitherAKeyNorStored(t *testing.T) {
	for _, kind := range []Kind{OAuthToken, AuthToken, APIKey} {
		root := emptyRoot(t)
		_, err := Credential{Kind: kind, Secret: "sk-ant-oat01-x"}.Store(root)
		Contains(t, fmt.Sprint(err), "let no other program store it")
		store(t, root, "sk-ant-api-stored")
		t.Setenv(string(kind), "sk-ant-oat01-x")
		c, err := FindKey(root, model.Anthropic)
		Must(t, err)
		Equal(t, "the key beside a token in "+string(kind), c.Secret, "sk-ant-api-stored")
	}
}

func TestVendorOutranksPrefix(t *testing.T) {
	Equal(t, "for a company's gateway", KindOf("sk-1", model.Anthropic), APIKey)
	Equal(t, "a token", KindOf("sk-ant-oat1", model.Anthropic), OAuthToken)
	Equal(t, "no known prefix", KindOf("1", model.Google), GeminiKey)
}

func TestScrub(t *testing.T) {
	env := strings.Fields("ANTHROPIC_API_KEY=1 OPENAI_API_KEY=1 CODEX_API_KEY=1 PATH=/bin GEMINI_API_KEY=1 " +
		"GOOGLE_API_KEY=1 CURSOR_API_KEY=1 OPENROUTER_API_KEY=1 ANTHROPIC_CUSTOM_HEADERS=1 AWS_BEARER_TOKEN_BEDROCK=1")
	Equal(t, "left", fmt.Sprint(Scrub(env)), "[PATH=/bin]")
}

func TestAdviceNamesTheVendorsVariables(t *testing.T) {
	Contains(t, Missing("Codex", model.OpenAI).Error(), "Codex needs a key, and OPENAI_API_KEY is not set")
	Contains(t, Missing("opencode", model.OpenAI, model.Google).Error(),
		"none of OPENAI_API_KEY and GEMINI_API_KEY is set")
	Contains(t, FixFor(model.Google), "GEMINI_API_KEY", "`ralph-box login --vendor google`")
}
