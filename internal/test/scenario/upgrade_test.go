package scenario

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/state"
	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// newFormat3Project unpacks a project and its state folder, which testdata/format3/make.sh has
// made. The first of three features is built, and an attempt at the second was rejected.
func newFormat3Project(t *testing.T, name string) *Project {
	t.Helper()
	p := NewProject(t, nil)
	archive, err := filepath.Abs("testdata/format3/" + name + ".tar.gz")
	Must(t, err)
	p.Dir = p.Home + "/project"
	stored := state.ForProject(folder.Dir(p.Home+"/.local/state/ralph-box"), p.Dir)
	Must(t, state.Make(stored.Dir))
	Sh(t, p.Home, "tar --no-same-owner -xzf "+archive+"; mv state/projects/*/* "+string(stored.Dir))
	return p
}

func TestFormat3StateOpensWhole(t *testing.T) {
	t.Parallel()
	for name, featuresLeft := range map[string]int{"copy": 2, "killed-at-work": 2, "killed-at-commit": 1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newFormat3Project(t, name)
			runs := Sh(t, p.StateDir(), "ls logs")
			rejectedIn := strings.Split(p.SavedRefs("rejected")[0], "/")[2]
			Contains(t, p.OutputOf("logs", "--run", rejectedIn), "Iteration 1: feature 002")
			Contains(t, p.OutputOf("attempts"), "002", "rejected")
			Contains(t, p.OutputOf("memory", "search", "parser"), "The parser is slow")
			Contains(t, p.OutputOf("status", "--json"), `"total":3`, `"branch":"`+FirstBranch)

			if name == "killed-at-work" {
				refusal := p.Run(2, WriteOne, NoBroken)
				Contains(t, refusal.Stdout.String()+refusal.Stderr.String(), "stay as they are: f002.txt, half")
				Equal(t, "the agent's file", p.Sh("cat half; rm half f002.txt"), "half")
			}
			// The config asks for a host, so a run that starts shows that the trust was kept.
			s := p.Run(0, WriteOne, NoBroken)
			Equal(t, "features built now", len(s.All("iteration.started")), featuresLeft)
			Equal(t, "commits", p.Subjects(), "start; feat: Write file 1; feat: Write file 2; feat: Write file 3")
			p.AssertLedgerHasEachCommit()
			Equal(t, "the rejected attempt", p.SavedChanges("rejected"), "A broken")
			Contains(t, Sh(t, p.StateDir(), "ls logs"), runs)
			if name != "copy" {
				Equal(t, "the backup of an ignored file", Sh(t, p.StateDir(), "cat deleted/*/cache"), "mine")
			}
			p.AssertClean()
		})
	}
}
