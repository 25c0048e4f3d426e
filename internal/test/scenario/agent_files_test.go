package scenario

import (
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const userConfig = ".config/ralph-box/config.yaml"

func newProjectOfUserWithHabits(t *testing.T, files Files) *Project {
	t.Helper()
	p := NewProject(t, files)
	p.Env = []string{"GEMINI_API_KEY=dummy-key", "AI_AGENT_MODE=gemini"}
	Files{
		".gemini/GEMINI.md": "Be brief.\n", ".agents/skills/pdf/SKILL.md": "Read it.\n",
		".agents/skills/pdf/auth.json": "{}", ".claude/CLAUDE.md": "For another agent.\n",
	}.Write(t, p.Home)
	return p
}

func TestDoctorAndInitOfferToShareAgentFiles(t *testing.T) {
	t.Parallel()
	p := newProjectOfUserWithHabits(t, nil)
	offer := []string{"~/.gemini/GEMINI.md and ~/.agents/skills (pdf)", "`share_agent_files: true` in ~/" + userConfig}
	Contains(t, p.Doctor(0), offer...)
	Contains(t, p.OutputOf("init"), offer...)

	Files{userConfig: "share_agent_files: false"}.Write(t, p.Home)
	Lacks(t, p.Doctor(0)+p.OutputOf("init"), "GEMINI.md")

	Files{userConfig: "share_agent_files: true"}.Write(t, p.Home)
	Contains(t, p.Doctor(0), "Gemini CLI gets copies of your ~/.gemini/GEMINI.md",
		"does not get ~/.agents/skills/pdf/auth")
	Lacks(t, p.OutputOf("init"), "GEMINI.md")
}

func TestDryRunListsAgentFiles(t *testing.T) {
	t.Parallel()
	p := newProjectOfUserWithHabits(t, nil)
	Lacks(t, p.OutputOf("run", "--dry-run"), "GEMINI.md")

	p.Env = append(p.Env, "RALPH_SHARE_AGENT_FILES=true")
	preview := p.OutputOf("run", "--dry-run")
	Contains(t, preview, "~/.gemini/GEMINI.md", "~/.agents/skills/pdf/SKILL.md", "auth.json (not a kind")
	Lacks(t, preview, "CLAUDE.md")
}

func TestAProjectCannotShareAgentFiles(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"share_agent_files", "shareAgentFiles"} {
		p := newProjectOfUserWithHabits(t, Files{".ralph/config.yaml": key + ": true"})
		Contains(t, p.RefusalOf("run", "--trust", "--engine=none"),
			"a project cannot set share_agent_files", userConfig)
		Lacks(t, p.Doctor(2, "--trust"), "gets copies")
	}
}
