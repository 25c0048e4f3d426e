package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/state"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// fromFormat3 unpacks a project and its state folder, which testdata/format3/make.sh has
// made. The first of three features is built, and an attempt at the second was rejected.
func fromFormat3(t *testing.T, name string) *project {
	t.Helper()
	p := newProject(t, none, Files{})
	archive, err := filepath.Abs("testdata/format3/" + name + ".tar.gz")
	Must(t, err)
	p.dir = p.home + "/project"
	stored := state.ForProject(folder.Dir(p.home+"/.local/state/ralph-box"), p.dir)
	Must(t, state.Make(stored.Dir))
	Sh(t, p.home, "tar --no-same-owner -xzf "+archive+"; mv state/projects/*/* "+string(stored.Dir))
	return p
}

func TestFormat3StateOpensWhole(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"copy", "killed-at-work", "killed-at-commit"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := fromFormat3(t, name)
			runs := Sh(t, p.stateDir(), "ls logs")
			rejectedIn := strings.Split(p.saved("rejected")[0], "/")[2]
			Contains(t, p.says("logs", "--run", rejectedIn), "Iteration 1: feature 002")
			Contains(t, p.says("attempts"), "002", "rejected")
			Contains(t, p.says("memory", "search", "parser"), "The parser is slow")
			Contains(t, p.says("status", "--json"), `"total":3`, `"branch":"`+firstBranch)

			if name == "killed-at-work" {
				refusal := p.run(2, writeOne, noBroken)
				Contains(t, refusal.log.String()+refusal.stderr.String(), "stay as they are: f002.txt, half")
				Equal(t, "the agent's file", p.sh("cat half; rm half f002.txt"), "half")
			}
			// The config asks for a host, so a run that starts shows that the trust was kept.
			s := p.run(0, writeOne, noBroken)
			Equal(t, "features built now", len(s.all("iteration.started")), map[bool]int{true: 1, false: 2}[name == "killed-at-commit"])
			Equal(t, "commits", p.subjects(), "start; feat: Write file 1; feat: Write file 2; feat: Write file 3")
			Equal(t, "commits in the ledger", p.acceptedInLedger(), p.sh("git rev-list --reverse --min-parents=1 HEAD | xargs"))
			Equal(t, "the rejected attempt", p.changesIn("rejected"), "A broken")
			Contains(t, Sh(t, p.stateDir(), "ls logs"), runs)
			if name != "copy" {
				Equal(t, "the backup of an ignored file", Sh(t, p.stateDir(), "cat deleted/*/cache"), "mine")
			}
			p.assertClean()
		})
	}
}
