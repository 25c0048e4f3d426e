package agents

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/link"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestEntriesAreComplete(t *testing.T) {
	for _, a := range All {
		Equal(t, a.Name+" is found by its name", Named(a.Name), a)
		Equal(t, a.Name+" has a title", a.Title != "", true)
		if a == manual {
			continue
		}
		Equal(t, a.Name+" has a program and a command", a.Program != "" && a.Command != nil, true)
		Equal(t, a.Name+" has an install script", a.Install != "", a != custom)
		Equal(t, a.Name+" has a vendor", len(a.Vendors) > 0, true)
		for _, vendor := range a.Vendors {
			Equal(t, fmt.Sprint(vendor, " has a key variable"), len(vendor.Info().Keys) > 0, true)
			Equal(t, fmt.Sprint("the gateway serves ", vendor), vendor.HasGateway(), a.Direct == nil)
		}
	}
}

func TestSomeAgentsTakeTheirVendorFromTheModel(t *testing.T) {
	Equal(t, "Copilot's own", fmt.Sprint(copilot.VendorsFor("gpt-5.4")), "[copilot]")
	Equal(t, "Copilot with a prefix", fmt.Sprint(copilot.VendorsFor("openai/gpt-5.4")), "[openai]")
	Equal(t, "a known prefix", fmt.Sprint(opencode.VendorsFor("google/gemini-2.5-pro")), "[google]")
	Equal(t, "another prefix", fmt.Sprint(opencode.VendorsFor("cursor/auto")), "[anthropic openai google]")
	Equal(t, "the custom agent", fmt.Sprint(custom.VendorsFor("google/gemini-2.5-pro")), "[anthropic openai google]")
}

func TestAJudgeFromAnotherVendorIsPreferred(t *testing.T) {
	for builder, want := range map[string][]*Agent{
		"claude":            {codex, claude},
		"gemini":            {codex, claude},
		"codex":             {claude, codex},
		"opencode":          {codex, claude},
		"opencode openai/m": {claude, codex},
	} {
		name, modelName, _ := strings.Cut(builder, " ")
		Equal(t, builder, slices.Equal(Judges(link.Agent{Name: name, Model: modelName}), want), true)
	}
}
