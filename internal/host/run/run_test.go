package run

import (
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	"github.com/ralph-box/ralph-box/internal/test/commandtest"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
	"github.com/ralph-box/ralph-box/sandbox"
)

// These tests put a scripted box in the loop's place. It makes calls that the real loop never would, to
// show that the host takes no box's word. The package scenario runs the host against the real loop.

const onePlan = `{"features": [{"id": "a", "description": "First", "passes": false}]}`

var passed = link.Verdict{Results: event.Results{
	{Gate: "test", Stage: event.StageAttempt, Command: "true", Passed: true},
}}

// A scriptedBox is the far end of a link that has said hello.
type scriptedBox struct {
	*link.Client
	// base is the commit that the box starts from, and work is a tree that the repository has.
	base, work string
	finish     link.FinishRequest
}

func (b *scriptedBox) claim() *link.Assignment {
	task, _ := link.Claim.Do(b.Client, link.None{})
	return task
}

func (b *scriptedBox) submit(base string, v link.Verdict) {
	_, _ = link.Submit.Do(b.Client, link.Submission{Tree: b.work, Base: base, Attempts: 1, Verdict: v})
}

// A pipeEnd is the host's end of a scripted box.
type pipeEnd struct {
	net.Conn
	ended chan struct{}
}

func (p pipeEnd) Remove() (sandbox.Exit, error) {
	p.Close()
	<-p.ended
	return sandbox.Exit{Code: 1}, nil
}

// runAgainst runs a plan of one feature, with one gate, against a box that follows a script.
func runAgainst(t *testing.T, script func(*scriptedBox)) (event.RunFinished, *commandtest.Project) {
	t.Helper()
	files := Files{".gitignore": ".ralph/\n", ".ralph/prd.json": onePlan}
	p := commandtest.New(t, files, "--agent-cmd", "true", "--gate", "test=true")
	work := p.TreeWith("echo done > a.txt")
	p.Options.StartProcess = func([]string) (sandbox.Running, error) {
		hostEnd, boxEnd := net.Pipe()
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			defer boxEnd.Close()
			if err := play(&scriptedBox{work: work}, boxEnd, script); err != nil {
				t.Error(err)
			}
		}()
		return pipeEnd{hostEnd, ended}, nil
	}
	finished, err := Run(t.Context(), p.Options)
	Must(t, err)
	return finished, p
}

func play(b *scriptedBox, conn net.Conn, script func(*scriptedBox)) (err error) {
	if b.Client, err = link.Dial(conn); err != nil {
		return err
	}
	hello := link.HelloRequest{Protocol: link.Protocol, Version: command.DevelopmentVersion}
	settings, err := link.Hello.Do(b.Client, hello)
	if err != nil || settings.Job == link.JobRescue {
		return err
	}
	b.base = settings.Base
	b.finish.AllSaved = true
	script(b)
	_, _ = link.Finish.Do(b.Client, b.finish) // the host may close the link before it answers
	return nil
}

func TestHonestBoxGetsItsCommit(t *testing.T) {
	finished, p := runAgainst(t, func(b *scriptedBox) {
		b.submit(b.claim().Tip.Commit, passed)
		b.claim()
	})
	Equal(t, "reason", finished.Reason, event.Complete)
	Equal(t, "commits", p.Sh("git log --format=%s"), "feat: First\nstart")
}

func TestBoxThatBreaksTheRulesGetsNoCommit(t *testing.T) {
	withGate := func(change func(*event.GateFinished)) link.Verdict {
		results := slices.Clone(passed.Results)
		change(&results[0])
		return link.Verdict{Results: results}
	}
	claimAndSubmit := func(v link.Verdict) func(*scriptedBox) {
		return func(b *scriptedBox) { b.submit(b.claim().Tip.Commit, v) }
	}
	const notPassed = "has not passed every gate"
	for _, test := range []struct {
		name, want string
		script     func(*scriptedBox)
	}{
		{"a gate fails", notPassed, claimAndSubmit(withGate(func(g *event.GateFinished) { g.Passed = false }))},
		{"a gate is left out", notPassed, claimAndSubmit(withGate(func(g *event.GateFinished) { g.Gate = "other" }))},
		{"a failure is called known", notPassed, claimAndSubmit(withGate(func(g *event.GateFinished) {
			g.Passed, g.Known = false, true
		}))},
		{"no feature is claimed", "outside one", func(b *scriptedBox) { b.submit(b.base, passed) }},
		{"the gates ran on another commit", "out of turn", func(b *scriptedBox) {
			b.claim()
			b.submit(strings.Repeat("1", 40), passed)
		}},
		{"two features are claimed", "before it settled the last", func(b *scriptedBox) {
			b.claim()
			b.claim()
		}},
		{"a baseline comes late", "after its first iteration", func(b *scriptedBox) {
			b.claim()
			_, _ = link.ReportVerdict.Do(b.Client, link.Verdict{Known: map[string][]string{"test": {"all"}}})
		}},
		{"it leaves early", "ended with work left", func(b *scriptedBox) { b.claim() }},
		{"it calls the run complete", "all done", func(b *scriptedBox) {
			b.finish.Ending = &event.Ending{Reason: event.Complete, Message: "all done"}
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			finished, p := runAgainst(t, test.script)
			Equal(t, "reason", finished.Reason, event.Failed)
			Contains(t, finished.Message, test.want)
			Equal(t, "commits on any branch", p.Sh("git log --branches --format=%s"), "start")
			Equal(t, "plan", p.Sh("cat .ralph/prd.json"), onePlan)
		})
	}
}

func TestRunIsStuckOnlyWhenDifferentFeaturesFailAlike(t *testing.T) {
	failure := func(output string) link.Rejection {
		return link.Rejection{Cause: "gate test failed", Failed: event.Results{{Output: output}}}
	}
	var o outcomes
	o.rejected("a", failure("no database after 1.5s in /tmp/x1"))
	o.rejected("a", failure("no database after 2.25s in /tmp/x2"))
	Equal(t, "stuck on one feature", o.stuck(2) != nil, false)
	o.rejected("b", failure("no database after 3.0s in /tmp/x3"))
	Contains(t, o.stuck(2).Message, "failed in the same way: gate test failed")
	Equal(t, "stuck with no limit", o.stuck(0) != nil, false)
	o.rejected("c", failure("another fault"))
	Equal(t, "stuck after another failure", o.stuck(2) != nil, false)
	o.accepted(plan.Feature{ID: "d"})
	o.rejected("e", failure("another fault"))
	Equal(t, "stuck with a success in between", o.stuck(2) != nil, false)
}

func TestLastPassing(t *testing.T) {
	for commits, want := range map[string]struct{ index, tries int }{
		"+":                             {0, 0},
		"+++":                           {2, 1},
		"+-+--":                         {2, 3},
		"+---":                          {0, 3},
		"+++" + strings.Repeat("-", 97): {2, 15},
	} {
		tries := 0
		index, err := lastPassing(len(commits), func(i int) (bool, error) {
			tries++
			return commits[i] == '+', nil
		})
		Must(t, err)
		Equal(t, commits+": index", index, want.index)
		Equal(t, commits+": few tries", tries <= want.tries, true)
	}
}
