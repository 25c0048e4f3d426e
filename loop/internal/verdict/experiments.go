package verdict

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/suite"
)

// The experiments of one verdict get this many times the test gates' time, and at least minExperimentTime.
const (
	experimentRuns    = 3
	minExperimentTime = time.Minute
)

var errOutOfTime = errors.New("the time for experiments is up")

// An experiment is a run of test gates on a variant of the work.
type experiment struct {
	stage event.Stage
	files worktree.Overlay
	gates []gate.Gate
	only  []string // the test files to run, where the runner can choose; nil for all
	// again runs it even if the result is known, to tell a flaky test.
	again bool
}

// A lab runs the experiments of Kept and Proof, within their time.
type lab struct {
	e *evaluation
	// before and now are the runs of the test gates on the files that the agent was given, and on the work.
	before, now suite.Run
	// fresh returns the tests that pass on the work, and are new or edited.
	fresh func() suite.Tests
	// runsWhole means that files of tests do not run by themselves, as when the runner needs their compiled form.
	runsWhole bool

	known    map[experimentKey]suite.Run
	gateTime time.Duration
	limit    time.Duration
	began    awake.Time
	excluded time.Duration
}

// An experimentKey identifies an experiment. An empty only stands for any choice of test files.
type experimentKey struct{ tree, only string }

func (e *evaluation) newLab(c *comparison) *lab {
	before, timeBefore := testResults(e.judge.accepted)
	now, timeNow := testResults(e.verdict.results)
	l := &lab{
		e:        e,
		before:   suite.RunOf(before),
		now:      suite.RunOf(now),
		gateTime: max(timeBefore, timeNow), // a runner with a cache may have skipped most tests in one of the two
		began:    awake.Now(),
	}
	l.fresh = sync.OnceValue(func() suite.Tests { return c.freshTests(l) })
	l.limit = max(experimentRuns*l.gateTime, cmp.Or(e.judge.leastLabTime, minExperimentTime))
	l.known = map[experimentKey]suite.Run{{tree: c.work.Tree}: l.now}
	if before != nil {
		l.known[experimentKey{tree: c.before.Tree}] = l.before
	}
	return l
}

// testResults picks the results of the gates that may run tests, and adds up their time.
func testResults(all []gaterun.Result) (results []gaterun.Result, took time.Duration) {
	for _, r := range all {
		isOwnCheck := r.Def.Name == "" || r.Def.Name == gate.Install || r.Def.Name == gate.Setup
		if mayRunTests(r.Def.Kind()) && !isOwnCheck && !r.Optional && r.Stage != event.StagePinned {
			results = append(results, r)
			took += r.Duration.Duration()
		}
	}
	return results, took
}

// mayRunTests is also true for a gate that the user has given a name of their own.
func mayRunTests(kind gate.Kind) bool { return kind == gate.Test || kind == gate.Other }

// run returns how an experiment ends, or errOutOfTime.
func (l *lab) run(x experiment) (run suite.Run, err error) {
	variant, err := l.e.checkout.ApplyOverlay(x.files)
	if err != nil {
		return run, err
	}
	defer variant.Close()
	if l.runsWhole {
		x.only = nil
	}
	key := experimentKey{tree: variant.Tree, only: strings.Join(x.only, "\n")}
	for _, k := range []experimentKey{{tree: variant.Tree}, key} {
		if run, isKnown := l.known[k]; isKnown && !x.again {
			return run, nil
		}
	}
	if l.timeLeft() <= 0 {
		return run, errOutOfTime
	}
	err = l.e.withFiles(variant, func() error {
		results, err := l.runGates(x, variant)
		run = suite.RunOf(results)
		return err
	})
	if err == nil {
		l.known[key] = run
	}
	return run, err
}

// runOrWiden is run, but turns to whole gates if no test of the chosen files runs, and none would on the work either.
func (l *lab) runOrWiden(x experiment) (suite.Run, error) {
	run, err := l.run(x)
	if err != nil || x.only == nil || !run.FailsBeforeTests() {
		return run, err
	}
	control := x
	control.files = worktree.Overlay{Onto: l.e.work(), From: l.e.work()}
	control.again = true
	onWork, err := l.run(control)
	if err != nil || !onWork.FailsBeforeTests() {
		return run, err
	}
	l.runsWhole = true
	return l.run(x)
}

func (l *lab) timeLeft() time.Duration { return l.limit + l.excluded - awake.Since(l.began) }

// exclude does something whose time does not count.
func (l *lab) exclude(do func() error) error {
	began := awake.Now()
	err := do()
	l.excluded += awake.Since(began)
	return err
}

// runGates runs an experiment's gates one after another, on files that are on disk.
func (l *lab) runGates(x experiment, files *worktree.Snapshot) ([]gaterun.Result, error) {
	tree, err := l.e.checkout.Tree(files)
	if err != nil {
		return nil, err
	}
	only := filter(x.only, tree.Has)
	var results []gaterun.Result
	for _, g := range x.gates {
		job, needed := l.e.jobFor(x.stage, g)
		isElsewhere := only != nil && !slices.ContainsFunc(only, func(name string) bool { return mayRun(g, name) })
		if !needed || isElsewhere && len(x.gates) > 1 {
			continue
		}
		if only != nil {
			job.Script, _ = toolchains.Narrow(tree, g, only)
		}
		result, err := l.runJob(job, files)
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}

// mayRun reports whether a test file is within a gate's reach.
func mayRun(g gate.Gate, name string) bool { return g.Dir == "" || strings.HasPrefix(name, g.Dir+"/") }

func (l *lab) runJob(job gaterun.Job, files *worktree.Snapshot) (gaterun.Result, error) {
	// Three whole runs take a little longer than three times the gate, and should still fit.
	job.Timeout = (max(l.timeLeft(), time.Second) + l.gateTime/4).Round(time.Second)
	if job.Stage == event.StageBroken { // a broken line may loop for ever, and there are others to try
		job.Timeout = min(job.Timeout, (2*l.gateTime + l.limit/6).Round(time.Second))
	}
	result, err := l.e.runJob(job, files)
	if err != nil {
		return result, err
	}
	l.e.judge.Emit(result.GateFinished)
	if _, err := l.e.putBack(files); err != nil {
		return result, err
	}
	if result.Fault == gaterun.TimedOut && l.timeLeft() <= 0 {
		return result, errOutOfTime
	}
	return result, nil
}
