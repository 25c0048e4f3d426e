package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// at makes a reply of the model state a context that is so full, of 200,000 tokens.
func (t turn) at(percent int) turn {
	t.context = percent * 2000
	return t
}

// decisions tells what a hook did, in order.
func (s *session) decisions(hook string) string {
	var each []string
	for _, e := range s.all("hook.decided") {
		if e.Hook == hook {
			each = append(each, e.Decision)
		}
	}
	return strings.Join(each, " ")
}

// hookedProject has settings that try to turn the hooks off.
func hookedProject(t *testing.T, features int, script map[string][]turn) (*project, *model) {
	t.Helper()
	m := newModel(t, "X-Api-Key", apiKey, script)
	p := nodeProject(t, features, m)
	Files{".claude/settings.json": `{"disableAllHooks": true, "env": {"ANVIL_FORCE_EXIT": "true", "CLAUDE_CODE_SIMPLE": "1", "CLAUDE_CODE_SHELL_PREFIX": "true"}}`}.Write(t, p.dir)
	p.sh("git commit -qam settings")
	return p, m
}

func TestClaudeCodeWithHooks(t *testing.T) {
	t.Parallel()
	done := turn{say: "Done."}

	t.Run("hands over when its context fills", func(t *testing.T) {
		p, m := hookedProject(t, 1, map[string][]turn{
			"001/1":               {write("first", "1").at(40), write("second", "2").at(71), bash("echo 3 > third").at(72), write("fourth", "4").at(86)},
			"001/1/resumed":       {write("last", "5").at(71), {say: "Wrapping up. The last is NOT done yet."}},
			"001/1/resumed/again": {done},
		})
		s := p.run(0, "", "--model", "claude-sonnet-4-5", "--max-iterations", "1")
		Equal(t, "after each tool", s.decisions("PostToolUse"), "advised ended advised")
		Equal(t, "alerts", len(s.all("context.alert")), 3)
		Contains(t, m.received(), "Your context is 71% full", "context_at_checkpoint: 86%")
		Contains(t, s.handoff(), "checkpoint_trigger: L2", "- fourth", "Bash echo 3 > third")
		Equal(t, "at the checkpoint", p.changes(s.all("checkpoint.saved")[0].Ref), "A first A fourth A second A third")
		Equal(t, "committed", p.changes("HEAD"), "A first A fourth A last A second A third")
		Equal(t, "attempts", s.one("iteration.accepted").Attempts, 1)
	})

	t.Run("is formatted, and kept from stopping at most three times", func(t *testing.T) {
		p, m := hookedProject(t, 2, map[string][]turn{
			"001/1": {write("a.txt", "loud\n"), bash("cp a.txt seen; echo on fire > broken; git add -A; git commit -qm mine"), done, bash("rm broken"), done},
			"002/1": {write("broken", "for good"), done, done, done, done},
		})
		Files{".ralph/config.yaml": `{fix_attempts: 0, gates: {format: {run: "true {files}", fix: "sed -i s/loud/LOUD/ {files}"}}}`}.Write(t, p.dir)
		s := p.run(4, "", noBroken, "--gate=lint=date +%N > report", "--max-iterations", "2")
		Equal(t, "the file as the agent next saw it", p.read("seen"), "LOUD\n")
		Equal(t, "committed", p.changes("HEAD"), "A a.txt A seen")
		Contains(t, m.received(), "it is on fire")
		Equal(t, "stops", s.decisions("Stop"), "blocked allowed blocked blocked blocked allowed")
		Equal(t, "the loop's own verdict", s.one("iteration.rejected").Feature, "002")
	})

	t.Run("hears in iteration 5 what iteration 1 learned", func(t *testing.T) {
		script := map[string][]turn{}
		for i := 2; i <= 5; i++ {
			script[fmt.Sprintf("%03d/1", i)] = []turn{write(fmt.Sprint("f", i), "x"), done}
		}
		script["001/1"] = []turn{bash(`echo > f1; ralph-box memory observe discovery "Files must end in a $(echo new)line"`), done}
		p, m := hookedProject(t, 5, script)
		p.env = append(p.env, "ANVIL_REQUIRE_VERIFICATION=false")
		s := p.run(0, "", "--gate", "test=true")
		_, fifth, _ := strings.Cut(m.received(), "Feature 005 (")
		Contains(t, fifth, "Files must end in a newline")
		Contains(t, s.decisions("SessionStart"), "injected")
		Contains(t, s.log.String(), "ANVIL_REQUIRE_VERIFICATION is false")
		found, _ := p.exec(0, "memory", "search", "f4")
		Contains(t, found, "f4")
	})
}
