package scenario

import (
	"net/http"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	"github.com/ralph-box/ralph-box/internal/test/sanitytest"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestRunFromSanity(t *testing.T) {
	t.Parallel()
	p, server := NewSanityProject(t, 2)
	s := p.Start(`env | grep -c "` + sanitytest.Token[:8] + `.*[^[]$"; ` + WaitsAtEach).Until("0").Until("at 001")
	// A change in the Studio comes between the run's read and its write.
	server.BeforeMutation(func() { server.Edit("002", "description", `"Reworded"`) })
	server.FailNext(http.StatusTooManyRequests)
	p.InBox("touch 001.pid 002.pid")
	s.Wait(0)
	Equal(t, "commits", p.Subjects(), "start; feat: Write file 1; feat: Reworded")
	Equal(t, "results", server.Feature("001", "passes")+" "+server.Feature("002", "passes"), "true true")
	Lacks(t, s.Stdout.String(), sanitytest.Token)
	stdout := p.OutputOf("status")
	Contains(t, stdout, "2 of 2 done")
}

func TestMovingAPlanToSanityAndBack(t *testing.T) {
	t.Parallel()
	p := NewPlanlessProject(t, Files{"fix_plan.md": "- [x] T1 Old\n- [ ] T2 New\n"})
	server := sanitytest.New(t)
	p.Env = server.Env()
	p.Exec(0, "plan", "push")
	p.Exec(0, "plan", "block", "T2", "not yet")
	p.Exec(0, "plan", "add", "Newest")
	Contains(t, server.Document("ralph-project"), `"ralphFeature"`, "not yet", "Newest")

	for _, command := range []string{"push", "pull"} {
		stderr := p.RefusalOf("plan", command)
		Contains(t, stderr, "--force")
	}
	_, stderr := p.Exec(0, "plan", "pull", "--force")
	Contains(t, stderr, "is kept as")
	Contains(t, p.Read("fix_plan.md"), "- [x] T1 Old", "BLOCKED: not yet", "- [ ] T3 Newest")
}

func TestRedoAndDropWithAPlanInSanity(t *testing.T) {
	t.Parallel()
	p, server := NewSanityProject(t, 3)
	p.Run(0, WriteOne+"; echo $RALPH_FEATURE_ID >> README", "--feature=001")
	p.Run(0, WriteOne+"; [ $RALPH_FEATURE_ID = 002 ] || echo more >> README")

	p.OutputOf("redo", "002", "say it twice")
	Equal(t, "002 passes when sent back", server.Feature("002", "passes"), "false")
	Contains(t, p.OutputOf("report", "--format=md"), "You asked: `say it twice`", "ralph-box drop 003")
	p.Run(0, "cat > ~/prompt; echo again >> f002.txt", "--feature=002")
	Contains(t, promptOf(p, "prompt"), "say it twice")
	Equal(t, "002 passes when redone", server.Feature("002", "passes"), "true")

	p.ExecInBox(0, "drop", "002")
	Equal(t, "the files", p.FilesOn("HEAD"), ".gitignore f001.txt f003.txt")
	Equal(t, "002 passes and is skipped", server.Feature("002", "[passes,skipped]"), "[false,true]")
	Contains(t, p.OutputOf("plan"), "2 of 3 done, 1 skipped")

	p.ExecInBox(3, "drop", "001")
	Contains(t, p.OutputOf("plan"), "To drop   001")
	Contains(t, p.OutputOf("inbox"), "waiting_drop")
	Contains(t, p.OutputOf("report", "--format=md"), "waits to be dropped")
	p.Run(0, `printf 'hello\nmore\n' > README`)
	Contains(t, p.OutputOf("plan"), "1 of 3 done, 2 skipped")

	p.OutputOf("plan", "reopen", "002")
	p.Run(0, WriteOne)
	Equal(t, "the files at the end", p.FilesOn("HEAD"), ".gitignore f002.txt f003.txt")
	Contains(t, p.OutputOf("plan"), "2 of 3 done, 1 skipped")
}
