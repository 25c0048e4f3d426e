package e2e

import (
	"fmt"
	"path"
	"regexp"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// userFilesOf has, for each agent, files in the user's home folder that it tells its model of. Each holds a word
// that begins with "habit-".
var userFilesOf = map[string]Files{
	"claude": {
		".claude/CLAUDE.md":                   "habit-instructions",
		".claude/rules/style.md":              "habit-rule",
		".claude/agents/tester.md":            withHeader("habit-subagent"),
		".claude/commands/ship.md":            withHeader("habit-command"),
		".claude/skills/habit-skill/SKILL.md": withHeader("habit-skill"),
	},
	"codex": {
		".codex/AGENTS.md":          "habit-instructions",
		".codex/agents/tester.toml": "name = 'tester'\ndescription = 'habit-subagent'\ndeveloper_instructions = 'Go'",

		".codex/skills/habit-skill/SKILL.md":   withHeader("habit-skill"),
		".agents/skills/habit-common/SKILL.md": withHeader("habit-common"),
	},
	"gemini": {
		".gemini/GEMINI.md":                    "habit-instructions",
		".gemini/agents/tester.md":             withHeader("habit-subagent"),
		".gemini/skills/habit-skill/SKILL.md":  withHeader("habit-skill"),
		".agents/skills/habit-common/SKILL.md": withHeader("habit-common"),
	},
	"copilot": {
		".copilot/copilot-instructions.md":            "habit-instructions",
		".copilot/instructions/style.instructions.md": "habit-rule",
		".copilot/agents/tester.md":                   withHeader("habit-subagent"),
		".copilot/skills/habit-skill/SKILL.md":        withHeader("habit-skill"),
		".agents/skills/habit-common/SKILL.md":        withHeader("habit-common"),
	},
	"opencode": {
		".claude/CLAUDE.md":                            "habit-instructions",
		".config/opencode/agents/tester.md":            withHeader("habit-subagent"),
		".config/opencode/skills/habit-skill/SKILL.md": withHeader("habit-skill"),
		".claude/skills/habit-borrowed/SKILL.md":       withHeader("habit-borrowed"),
		".agents/skills/habit-common/SKILL.md":         withHeader("habit-common"),
	},
}

var habitWord = regexp.MustCompile(`habit-\w+`)

func withHeader(name string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: Use %[1]s.\n---\nDo it well.\n", name)
}

// assertSharesUserFiles checks that the user's files reach the builder's model if the setting is on, that they never
// reach the reviewer's, and that the settings beside them never enter the box.
func assertSharesUserFiles(t *testing.T, agent string, a account, args ...string) {
	t.Helper()
	t.Parallel()
	files := userFilesOf[agent]
	run := func(setting string) (s *Session, builder, reviewer string) {
		// The brackets keep the search from finding its own command.
		const search = `grep -rhos -e 'kept-at-hom[e]' -e 'habit-instruction[s]' "$HOME" /tmp | sort -u > seen.txt`
		m := newModel(t, a.header, a.scheme+a.key, map[string][]turn{
			"001/1":    {bash(search), {say: "Done."}},
			"review/1": {{say: "<review-TOKEN>\nR1: met\n</review-TOKEN>"}},
		})
		p := newDockerProject(t, nil)
		files.Write(t, p.Home)
		for name := range files {
			for _, beside := range []string{".env", ".mcp.json", "auth.json", "settings.json", "history.jsonl"} {
				Files{path.Join(path.Dir(name), beside): "kept-at-home"}.Write(t, p.Home)
			}
		}
		p.Env = append(p.Env, "RALPH_REVIEW=", "RALPH_SHARE_AGENT_FILES="+setting,
			a.variable+"="+a.key, fmt.Sprintf(a.baseURL, m.url))
		s = p.Run(0, "", append([]string{"--agent", agent}, args...)...)
		m.mu.Lock()
		defer m.mu.Unlock()
		return s, m.requests[0], m.requests[len(m.requests)-1]
	}

	s, builder, reviewer := run("true")
	for _, content := range files {
		Contains(t, builder, habitWord.FindString(content))
	}
	Equal(t, "found in the box", strings.TrimSpace(s.Read("seen.txt")), "habit-instructions")
	Contains(t, s.Text("notice"), "gets copies of your ~/", "(habit-skill)")
	Contains(t, reviewer, "You are the reviewer")
	// The reviewer's diff has seen.txt, and so that one word.
	Lacks(t, strings.ReplaceAll(reviewer, "+habit-instructions", ""), "habit-")

	s, builder, _ = run("")
	Lacks(t, builder+s.Read("seen.txt")+s.Text("notice"), "habit-", "kept-at-home")
}
