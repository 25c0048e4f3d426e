package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// at makes a reply of the model state a context that is so full, of 200,000 tokens.
func (t turn) at(percent int) turn {
	t.context = percent * 2000
	return t
}

// hookDecisions tells what a hook did, in order.
func hookDecisions(s *Session, hook string) string {
	var each []string
	for _, e := range s.All("hook.decided") {
		if e.Hook == hook {
			each = append(each, e.Decision)
		}
	}
	return strings.Join(each, " ")
}

// newHookedProject has settings that try to turn the hooks off.
func newHookedProject(t *testing.T, features int, script map[string][]turn) (*Project, *model) {
	t.Helper()
	m := newModel(t, "X-Api-Key", APIKey, script)
	p := newNodeProject(t, features, m)
	p.WriteFile(".claude/settings.json", `{"disableAllHooks": true, "env": {"ANVIL_FORCE_EXIT": "true", `+
		`"CLAUDE_CODE_SIMPLE": "1", "CLAUDE_CODE_SHELL_PREFIX": "true"}}`)
	p.Sh("git commit -qam settings")
	return p, m
}

func TestClaudeCodeWithHooks(t *testing.T) {
	t.Parallel()
	done := turn{say: "Done."}

	t.Run("hands over when its context fills", func(t *testing.T) {
		p, m := newHookedProject(t, 1, map[string][]turn{
			"001/1": {
				write("first", "1").at(40), write("second", "2").at(71), bash("echo 3 > third").at(72),
				write("fourth", "4").at(86),
			},
			"001/1/resumed":       {write("last", "5").at(71), {say: "Wrapping up. The last is NOT done yet."}},
			"001/1/resumed/again": {done},
		})
		s := p.Run(0, "", "--model", "claude-sonnet-4-5", "--max-iterations", "1")
		Equal(t, "after each tool", hookDecisions(s, "PostToolUse"), "advised ended advised")
		Equal(t, "alerts", len(s.All("context.alert")), 3)
		Contains(t, m.received(), "Your context is 71% full", "context_at_checkpoint: 86%")
		Contains(t, s.Handoff(), "checkpoint_trigger: L2", "- fourth", "Bash echo 3 > third")
		Equal(t, "at the checkpoint", p.Changes(s.All("checkpoint.saved")[0].Ref), "A first A fourth A second A third")
		Equal(t, "committed", p.Changes("HEAD"), "A first A fourth A last A second A third")
		Equal(t, "attempts", s.One("iteration.accepted").Attempts, 1)
	})

	t.Run("is formatted, and kept from stopping at most three times", func(t *testing.T) {
		p, m := newHookedProject(t, 2, map[string][]turn{
			"001/1": {
				write("a.txt", "loud\n"), bash("cp a.txt seen; echo on fire > broken; git add -A; git commit -qm mine"),
				done, bash("rm broken"), done,
			},
			"002/1": {write("broken", "for good"), done, done, done, done},
		})
		p.WriteFile(".ralph/config.yaml",
			`{fix_attempts: 0, gates: {format: {run: "true {files}", fix: "sed -i s/loud/LOUD/ {files}"}}}`)
		s := p.Run(4, "", NoBroken, "--gate=lint=date +%N > report", "--max-iterations", "2")
		Equal(t, "the file as the agent next saw it", p.Read("seen"), "LOUD\n")
		Equal(t, "committed", p.Changes("HEAD"), "A a.txt A seen")
		Contains(t, m.received(), "it is on fire")
		Equal(t, "stops", hookDecisions(s, "Stop"), "blocked allowed blocked blocked blocked allowed")
		Equal(t, "the loop's own verdict", s.One("iteration.rejected").Feature, "002")
	})

	t.Run("hears in iteration 5 what iteration 1 learned", func(t *testing.T) {
		script := map[string][]turn{}
		for i := 2; i <= 5; i++ {
			script[fmt.Sprintf("%03d/1", i)] = []turn{write(fmt.Sprint("f", i), "x"), done}
		}
		script["001/1"] = []turn{
			bash(`echo > f1; ralph-box memory observe discovery "Files must end in a $(echo new)line"`), done,
		}
		p, m := newHookedProject(t, 5, script)
		p.Env = append(p.Env, "ANVIL_REQUIRE_VERIFICATION=false")
		s := p.Run(0, "", "--gate", "test=true")
		_, fifth, _ := strings.Cut(m.received(), "Feature 005 (")
		Contains(t, fifth, "Files must end in a newline")
		Contains(t, hookDecisions(s, "SessionStart"), "injected")
		Contains(t, s.Stdout.String(), "ANVIL_REQUIRE_VERIFICATION is false")
		found := p.OutputOf("memory", "search", "f4")
		Contains(t, found, "f4")
	})
}

// The box stands in for the user's machine, since its image has Claude Code.
func TestPluginInClaudeCode(t *testing.T) {
	t.Parallel()
	m := newModel(t, "X-Api-Key", APIKey, map[string][]turn{"none": {
		// Only the plugin's command allows this call.
		bash("/.ralph-box/bin/ralph-box memory observe discovery 'Zebras have stripes'"),
		{tool: "Write", input: `{"file_path": "/tmp/mine/broken", "content": "cracked"}`},
		{say: "Done."},
		bash("mv broken mended"),
		{say: "Mended."},
	}})
	p := newNodeProject(t, 1, m)
	p.WriteFile("mine/.ralph/config.yaml",
		CountedGate+"  format: {fix: 'sed -i s/cracked/polished/ {files}'}\ncontext_window: 1400\n")
	stdout := p.OutputOf("shell", "sh", "-ec", `
		cp -r mine /tmp; cd /tmp/mine; git init -q; mkdir /tmp/me
		me() { env -i PATH="$PATH:/.ralph-box/bin" HOME=/tmp/me \
			ANTHROPIC_API_KEY="$ANTHROPIC_API_KEY" ANTHROPIC_BASE_URL="$ANTHROPIC_BASE_URL" \
			CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 "$@"; }
		me ralph-box plugin install --dir '/tmp/me/my plugin'
		me ralph-box memory observe decision 'Dates are UTC'
		me claude plugin validate --strict '/tmp/me/my plugin'
		echo '/ralph-box:memory zebras' |
			me claude -p --output-format stream-json --verbose --permission-mode acceptEdits --allowedTools 'Bash(mv:*)'
		me ralph-box memory export`)
	const parts = "verify ralph memory test-and-commit commit-push-pr lint-fix force-exit verify-app"
	for part := range strings.FieldsSeq(parts) {
		Contains(t, stdout, `"ralph-box:`+part+`"`)
	}
	Contains(t, m.received(), "The request is: zebras", "Dates are UTC", "has rewritten broken",
		"Required gates fail: test", "it is polished", "Your context is 71% full")
	Contains(t, stdout, "Validation passed", `"permission_denials":[]`, `"title": "Zebras have stripes"`,
		"Ran mv broken", `"summary": "Mended."`)
}
