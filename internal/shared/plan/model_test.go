package plan

import (
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestFeaturesModel(t *testing.T) {
	for _, c := range []struct{ file, source, want string }{
		{"p.json", `[{"description": "a", "model": "openai/gpt-5"}]`, "openai/gpt-5"},
		{"p.yaml", "- description: a\n  agent_model: sonnet[1m]\n", "sonnet[1m]"},
		{"p.json", `[{"description": "a", "model": "OrderLine"}]`, ""},
		{"p.json", `[{"description": "a", "model": "a table of users"}]`, ""},
		{"p.json", `[{"description": "a", "model": "--help"}]`, ""},
		{"p.json", `[{"description": "a", "model": "user_profile"}]`, ""},
		{"p.json", `[{"description": "a", "model": "app/models/user.rb"}]`, ""},
		{"p.json", `[{"description": "a", "model": "Opus"}]`, "opus"},
		{"p.md", "- [ ] a\n  - Agent model: `opus`\n", "opus"},
		{"p.md", "### Task 1: a\n\n**Agent model:** opus\n\n- [ ] b\n", "opus"},
		{"p.md", "- [ ] a\n  - Model: gpt-4o\n", ""},
	} {
		p, err := Parse(c.file, []byte(c.source))
		Must(t, err)
		Equal(t, c.source, p.Features[0].Model, c.want)
	}
}
