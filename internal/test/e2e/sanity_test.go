package e2e

import (
	"net/http"
	"syscall"
	"testing"

	"github.com/ralph-box/ralph-box/internal/test/sanitytest"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// waitsAtEach stops at each feature until the test lets it go.
const waitsAtEach = writeOne + `; echo "at $RALPH_FEATURE_ID"; until [ -e $RALPH_FEATURE_ID.pid ]; do sleep 0.05; done`

func sanityProject(t *testing.T, engine string, features int) (*project, *sanitytest.Server) {
	t.Helper()
	p, server := planless(t, engine, Files{".gitignore": "*.pid\n"}), sanitytest.New(t)
	server.Put(planOf(features))
	p.env = server.Env()
	return p, server
}

func TestRunFromSanity(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p, server := sanityProject(t, engine, 2)
		s := p.start(`env | grep -c "` + sanitytest.Token[:8] + `.*[^[]$"; ` + waitsAtEach).until("0").until("at 001")
		// A change in the Studio comes between the run's read and its write.
		server.BeforeMutation(func() { server.Edit("002", "description", `"Reworded"`) })
		server.FailNext(http.StatusTooManyRequests)
		p.inBox("touch 001.pid 002.pid")
		s.wait(0)
		Equal(t, "commits", p.subjects(), "start; feat: Write file 1; feat: Reworded")
		Equal(t, "results", server.Feature("001", "passes")+" "+server.Feature("002", "passes"), "true true")
		Lacks(t, s.log.String(), sanitytest.Token)
		stdout, _ := p.exec(0, "status")
		Contains(t, stdout, "2 of 2 done")
	})
}

func TestOutageOfSanityLosesNoResult(t *testing.T) {
	t.Parallel()
	p, server := sanityProject(t, none, 3)
	server.Fail(http.StatusUnauthorized)
	Contains(t, p.run(2, writeOne).stderr.String(), "SANITY_TOKEN")
	server.Recover()
	Contains(t, p.run(2, writeOne, "--env", "SANITY_TOKEN").stderr.String(), "the box would get the token")

	s := p.start(waitsAtEach).until("at 001")
	server.Fail(http.StatusInternalServerError)
	p.inBox("touch 001.pid 002.pid")
	Contains(t, s.until("at 003").text("notice"), "gets the results later")
	s.signal(syscall.SIGKILL).wait(-1)
	Equal(t, "in Sanity so far", server.Feature("001", "passes"), "false")

	server.Recover()
	Equal(t, "features built again", len(p.run(0, writeOne).all("iteration.started")), 1)
	for _, id := range []string{"001", "002", "003"} {
		Equal(t, "feature "+id, server.Feature(id, "passes"), "true")
	}
}

func TestMovingAPlanToSanityAndBack(t *testing.T) {
	t.Parallel()
	p, server := planless(t, none, Files{"fix_plan.md": "- [x] T1 Old\n- [ ] T2 New\n"}), sanitytest.New(t)
	p.env = server.Env()
	p.exec(0, "plan", "push")
	p.exec(0, "plan", "block", "T2", "not yet")
	p.exec(0, "plan", "add", "Newest")
	Contains(t, server.Document("ralph-project"), `"ralphFeature"`, "not yet", "Newest")

	for _, command := range []string{"push", "pull"} {
		_, stderr := p.exec(2, "plan", command)
		Contains(t, stderr, "--force")
	}
	_, stderr := p.exec(0, "plan", "pull", "--force")
	Contains(t, stderr, "is kept as")
	Contains(t, p.read("fix_plan.md"), "- [x] T1 Old", "BLOCKED: not yet", "- [ ] T3 Newest")
}
