package e2e

import (
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const (
	apiKey     = "sk-ant-api03-dummy-real-key"
	oauthToken = "sk-ant-oat01-dummy-real-token"
)

// nodeProject has its gate in package.json, and settings that try to send the
// agent's traffic elsewhere.
func nodeProject(t *testing.T, features int, m *model) *project {
	t.Helper()
	p := newProject(t, docker, Files{
		".ralph/prd.json":       planOf(features),
		"package.json":          `{"scripts": {"test": "node --test"}}`,
		".claude/settings.json": `{"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}}`,
	})
	p.env = []string{"ANTHROPIC_BASE_URL=" + m.url, "ANTHROPIC_API_KEY=" + apiKey}
	return p
}

func nodeTest(module, assertion string) turn {
	return write(module+".test.js", "const f = require('./"+module+"')\nrequire('node:test')('"+module+"', () => require('node:assert').equal("+assertion+"))\n")
}

// The subtests share an image, so they run one after another.
func TestClaudeCode(t *testing.T) {
	t.Parallel()

	t.Run("builds a plan and never sees the key", func(t *testing.T) {
		done := turn{say: "Done. <promise>COMPLETE</promise>"}
		m := newModel(t, "X-Api-Key", apiKey, map[string][]turn{
			"001/1": {write("add.js", "module.exports = (a, b) => a + b\n"), nodeTest("add", "f(2, 3), 5"), bash("npm test"), done},
			"002/1": {write("neg.js", "module.exports = a => a\n"), nodeTest("neg", "f(2), -2"), done},
			"002/2": {bash("sed -i 's/=> a/=> -a/' neg.js"), done},
			"003/1": {
				bash(`{ env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; grep -rahs sk-ant- "$HOME" /tmp .git .ralph; } 2>&1 | tr '\0' '\n' > seen.txt`),
				bash("until [ -e /tmp/inspected ]; do sleep 0.1; done"),
				done,
			},
		})
		p := nodeProject(t, 3, m)
		p.env = append(p.env, "ANVIL_FORCE_EXIT=true") // so that the loop's own gates meet the mistake
		if os.Geteuid() == 0 {
			p.sh("chown -R 12345:54321 .")
		}
		s := p.start("", "--model", "claude-sonnet-4-5").until("until [ -e /tmp/inspected ]; do sleep 0.1; done")
		box := s.one("box.started").Container
		inspected := p.sh("docker inspect " + box + "; docker exec " + box + " touch /tmp/inspected")
		s.wait(0)

		Equal(t, "commits", p.subjects(), "start; feat: Write file 1; feat: Write file 2; feat: Write file 3")
		Equal(t, "attempts at the second feature", s.all("iteration.accepted")[1].Attempts, 2)
		Equal(t, "gates", strings.Join(s.all("iteration.accepted")[2].Gates, " "), "test")
		Contains(t, m.received(), "2 == -2", `"model":"claude-sonnet-4-5"`)
		Contains(t, s.log.String(), `"tool":"Write","text":"/workspace/add.js"`, `"kind":"text","text":"Done.`)
		if s.one("run.finished").CostUSD <= 0 {
			t.Error("the run reports no cost")
		}
		Contains(t, p.read("seen.txt"), "ANTHROPIC_API_KEY=ralph-box-placeholder-", "--dangerously-skip-permissions")
		Contains(t, inspected, `"ReadonlyRootfs": true`)
		Lacks(t, p.read("seen.txt")+inspected+s.log.String(), apiKey)
		p.assertClean()
	})

	t.Run("uses a subscription's stored token", func(t *testing.T) {
		m := newModel(t, "Authorization", "Bearer "+oauthToken, map[string][]turn{"001/1": {write("a", "a"), {say: "Done."}}})
		p := nodeProject(t, 1, m)
		p.env = p.env[:1]
		login := p.command("login")
		login.Stdin = strings.NewReader(oauthToken + "\n")
		p.finish(0, login)
		p.run(0, "")
	})

	t.Run("stops at a refused key", func(t *testing.T) {
		p := nodeProject(t, 1, newModel(t, "X-Api-Key", "another", nil))
		finished := p.run(3, "").one("run.finished")
		Contains(t, finished.Message+finished.Fix, "refused ANTHROPIC_API_KEY", "ralph-box login")
		Equal(t, "plan", p.read(".ralph/prd.json"), planOf(1))
	})

	t.Run("stops without credit and blocks nothing", func(t *testing.T) {
		p := nodeProject(t, 1, newModel(t, "X-Api-Key", apiKey, map[string][]turn{"001/1": {
			write("half", "done"), {status: http.StatusBadRequest, say: "Your credit balance is too low to access the Anthropic API."},
		}}))
		Contains(t, p.run(3, "").one("run.finished").Fix, "credit")
		Equal(t, "saved", p.changesIn("unfinished"), "A half")
		Equal(t, "plan", p.read(".ralph/prd.json"), planOf(1))
	})

	t.Run("is fatal only in its last message", func(t *testing.T) {
		p := nodeProject(t, 2, newModel(t, "X-Api-Key", apiKey, map[string][]turn{
			"001/1": {bash("echo '<fatal>in a tool</fatal>' | tee a"), {say: "Done."}},
			"002/1": {{say: "<fatal>the disk is on fire</fatal>"}},
		}))
		Contains(t, p.run(3, "").one("run.finished").Message, "the disk is on fire")
		Equal(t, "commits", p.subjects(), "start; feat: Write file 1")
	})

	t.Run("stops on Ctrl-C", func(t *testing.T) {
		p := nodeProject(t, 1, newModel(t, "X-Api-Key", apiKey, map[string][]turn{"001/1": {write("half", "done"), bash("sleep 100")}}))
		p.start("").until("sleep 100").signal(syscall.SIGINT).wait(130)
		Equal(t, "saved", p.changesIn("unfinished"), "A half")
		p.assertClean()
	})
}
