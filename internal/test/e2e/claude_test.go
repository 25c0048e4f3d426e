package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// newNodeProject has its gate in package.json, and settings that try to send the
// agent's traffic elsewhere.
func newNodeProject(t *testing.T, features int, m *model) *Project {
	t.Helper()
	p := newDockerProject(t, Files{
		".ralph/prd.json":       PlanOf(features),
		"package.json":          `{"scripts": {"test": "node --test"}}`,
		".claude/settings.json": `{"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}}`,
	})
	p.Env = []string{"ANTHROPIC_BASE_URL=" + m.url, "ANTHROPIC_API_KEY=" + APIKey}
	buildImageOnce(p, "node and claude")
	return p
}

func nodeTest(module, assertion string) turn {
	const test = "const f = require('./%s')\nrequire('node:test')('%[1]s', () => require('node:assert').equal(%s))\n"
	return write(module+".test.js", fmt.Sprintf(test, module, assertion))
}

func TestClaudeCode(t *testing.T) {
	t.Parallel()

	t.Run("builds a plan and never sees the key", func(t *testing.T) {
		done := turn{say: "Done. <promise>COMPLETE</promise>"}
		m := newModel(t, "X-Api-Key", APIKey, map[string][]turn{
			"001/1": {
				write("add.js", "module.exports = (a, b) => a + b\n"), nodeTest("add", "f(2, 3), 5"),
				bash("npm test"),
				{say: "I added `add`, with a test.\n\n**Left open:**\n- Strings are joined, and not added.\n"},
			},
			"002/1": {write("neg.js", "module.exports = a => a\n"), nodeTest("neg", "f(2), -2"), done},
			"002/2": {bash("sed -i 's/=> a/=> -a/' neg.js"), done},
			"003/1": {
				searchForKey("sk-ant-"),
				bash("until [ -e /tmp/inspected ]; do sleep 0.1; done"),
				done,
			},
		})
		p := newNodeProject(t, 3, m)
		p.Env = append(p.Env, "ANVIL_FORCE_EXIT=true") // so that the loop's own gates meet the mistake
		if os.Geteuid() == 0 {
			p.Sh("chown -R 12345:54321 .")
		}
		s := p.Start("", "--model", "claude-sonnet-4-5").Until("until [ -e /tmp/inspected ]; do sleep 0.1; done")
		box := s.One("box.started").Container
		inspected := p.Sh("docker inspect " + box + "; docker exec " + box + " touch /tmp/inspected")
		s.Wait(0)

		Equal(t, "commits", p.Subjects(), "start; feat: Write file 1; feat: Write file 2; feat: Write file 3")
		Contains(t, p.Sh("git log -1 --format=%b HEAD~2"),
			"The agent's account:\n> I added `add`, with a test.\n\nLeft open:\n> Strings are joined, and not added.")
		Contains(t, p.OutputOf("inbox"), "Strings are joined")
		Equal(t, "attempts at the second feature", s.All("iteration.accepted")[1].Attempts, 2)
		Equal(t, "gates", strings.Join(s.All("iteration.accepted")[2].Gates, " "), "test")
		Contains(t, m.received(), "2 == -2", `"model":"claude-sonnet-4-5"`)
		Contains(t, s.Stdout.String(), `"tool":"Write","text":"/workspace/add.js"`, `"kind":"text","text":"Done.`)
		if s.One("run.finished").CostUSD <= 0 {
			t.Error("the run reports no cost")
		}
		Contains(t, p.Read("seen.txt"), "ANTHROPIC_API_KEY=ralph-box-placeholder-", "--dangerously-skip-permissions")
		Contains(t, inspected, `"ReadonlyRootfs": true`)
		Lacks(t, p.Read("seen.txt")+inspected+s.Stdout.String(), APIKey)
		p.AssertClean()
	})

	t.Run("uses a token that an earlier release has stored", func(t *testing.T) {
		m := newModel(t, "Authorization", "Bearer "+OAuthToken,
			map[string][]turn{"001/1": {write("a", "a"), {say: "Done."}}})
		p := newNodeProject(t, 1, m)
		p.Env = p.Env[:1]
		p.WriteHomeFile(".local/state/ralph-box/credentials.json",
			`{"anthropic": {"kind": "CLAUDE_CODE_OAUTH_TOKEN", "secret": "`+OAuthToken+`"}}`)
		Contains(t, p.Run(0, "").Stdout.String(), "let no other program store")
	})

	t.Run("stops at a refused key", func(t *testing.T) {
		p := newNodeProject(t, 1, newModel(t, "X-Api-Key", "another", nil))
		finished := p.Run(3, "").One("run.finished")
		Contains(t, finished.Message+finished.Fix, "refused ANTHROPIC_API_KEY", "ralph-box login")
		Equal(t, "plan", p.Read(".ralph/prd.json"), PlanOf(1))
	})

	t.Run("stops without credit and blocks nothing", func(t *testing.T) {
		p := newNodeProject(t, 1, newModel(t, "X-Api-Key", APIKey, map[string][]turn{"001/1": {
			write("half", "done"),
			{status: http.StatusBadRequest, say: "Your credit balance is too low to access the Anthropic API."},
		}}))
		Contains(t, p.Run(3, "").One("run.finished").Fix, "credit")
		Equal(t, "saved", p.SavedChanges("unfinished"), "A half")
		Equal(t, "plan", p.Read(".ralph/prd.json"), PlanOf(1))
	})

	t.Run("is fatal only in its last message", func(t *testing.T) {
		p := newNodeProject(t, 2, newModel(t, "X-Api-Key", APIKey, map[string][]turn{
			"001/1": {bash("echo '<fatal>in a tool</fatal>' | tee a"), {say: "Done."}},
			"002/1": {{say: "<fatal>the disk is on fire</fatal>"}},
		}))
		Contains(t, p.Run(3, "").One("run.finished").Message, "the disk is on fire")
		Equal(t, "commits", p.Subjects(), "start; feat: Write file 1")
	})

	t.Run("stops on Ctrl-C", func(t *testing.T) {
		p := newNodeProject(t, 1, newModel(t, "X-Api-Key", APIKey, map[string][]turn{
			"001/1": {write("half", "done"), bash("sleep 100")},
		}))
		p.Start("").Until("sleep 100").Signal(syscall.SIGINT).Wait(130)
		Equal(t, "saved", p.SavedChanges("unfinished"), "A half")
		p.AssertClean()
	})
}

func TestClaudeCodeFromRequirementsToAFinishedRun(t *testing.T) {
	t.Parallel()
	const plan = `{"features": [
		{"id": "001", "description": "Add two numbers", "test_files": ["add.test.js"], "passes": false},
		{"id": "002", "description": "Negate a number", "depends_on": [%q],
		 "test_files": ["neg.test.js"], "passes": false}]}`
	done := turn{say: "Done."}
	m := newModel(t, "X-Api-Key", APIKey, map[string][]turn{
		"init/1": {
			write("package.json", `{"scripts": {"test": "node --test"}}`),
			write("one.js", "module.exports = () => 1\n"), nodeTest("one", "f(), 1"),
			write(".ralph/init.sh", "echo ready\n"), write(".ralph/prd.json", fmt.Sprintf(plan, "007")), done,
		},
		"init/2": {bash("sed -i s/007/001/ .ralph/prd.json"), done},
		"001/1":  {write("add.js", "module.exports = (a, b) => a + b\n"), nodeTest("add", "f(2, 3), 5"), done},
		"002/1":  {write("neg.js", "module.exports = a => -a\n"), nodeTest("neg", "f(2), -2"), done},
	})
	p := withEngine(Docker, NewEmptyProject(t))
	p.Env = []string{"ANTHROPIC_BASE_URL=" + m.url, "ANTHROPIC_API_KEY=" + APIKey}
	p.WriteFile("requirements.md", "A library that adds and negates.\n")
	stdout, log := p.Exec(0, "init", "--from", "requirements.md")
	Contains(t, m.received(), "adds and negates", `depends on \"007\"`)
	Contains(t, log, "Gate test passed")
	Contains(t, stdout, "test: npm run test", "002  Negate a number (after 001)")

	s := p.Run(0, "")
	Equal(t, "init.sh", s.Text("init.output"), "ready")
	Equal(t, "commits", p.Subjects(), "chore: Start the project; feat: Add two numbers; feat: Negate a number")
	Equal(t, "git status", p.Sh("git status --porcelain"), "")
}
