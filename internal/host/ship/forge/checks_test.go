package forge

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/test/forgetest"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const (
	pending = forgetest.CheckPending
	passed  = forgetest.CheckPassed
	failed  = forgetest.CheckFailed
)

func describeCheck(c Check) string {
	return c.Name + " " + map[CheckState]string{Pending: "pending", Passed: "passed", Failed: "failed"}[c.State]
}

// requestChecks describes the checks of the request from the branch "work".
func (f *fixture) requestChecks() string {
	f.Helper()
	request, err := f.client.Find(f.Context(), "work")
	Must(f, err)
	checks, err := f.client.RequestChecks(f.Context(), request)
	Must(f, err)
	return join(checks, describeCheck)
}

func (f *fixture) mainChecks() []Check {
	f.Helper()
	checks, err := f.client.BranchChecks(f.Context(), "main", f.server.Tip("main"))
	Must(f, err)
	return checks
}

// logOf sets a job on a new commit of main, and returns its log.
func (f *fixture) logOf(job forgetest.Job) string {
	f.Helper()
	f.server.Push("main", "more", nil)
	job.Name, job.State = "test", failed
	f.server.SetJob("main", job)
	log, err := f.client.Log(f.Context(), f.mainChecks()[0])
	Must(f, err)
	return log
}

func TestChecksAreThoseOfTheTip(t *testing.T) {
	on(t, onBoth, func(f *fixture) {
		f.propose("work")
		Equal(f, "before any", f.requestChecks(), "")
		for _, job := range []forgetest.Job{
			{Name: "a", State: failed}, {Name: "a", State: passed},
			{Name: "b", State: passed}, {Name: "b", State: failed},
			{Name: "c", State: pending},
			{Name: "d", State: failed, MayFail: true},
			{Name: "e", State: forgetest.CheckCancelled},
			{Name: "f", State: forgetest.CheckManual},
		} {
			f.server.SetJob("work", job)
		}
		const all = "a passed; b failed; c pending; d passed; e passed; f passed"
		Equal(f, "checks", f.requestChecks(), all)
		Equal(f, "of main", len(f.mainChecks()), 0)
		f.server.Behave(func(b *forgetest.Behaviour) { b.MergedResults = true })
		Equal(f, "on a merge", f.requestChecks(), all)

		f.server.Push("work", "more", nil)
		Equal(f, "on a merge of the last tip", f.requestChecks(), "")
		f.server.Behave(func(b *forgetest.Behaviour) { b.MergedResults = false })
		Equal(f, "after a push", f.requestChecks(), "")
	})
}

func TestOnlyTheSameWorkflowUndoesAFailure(t *testing.T) {
	on(t, onBoth, func(f *fixture) {
		set := func(job forgetest.Job) string {
			job.Name = "test"
			f.server.SetJob("main", job)
			return join(f.mainChecks(), describeCheck)
		}
		set(forgetest.Job{State: failed, Log: "the failure"})
		Equal(f, "another workflow", set(forgetest.Job{State: passed, Workflow: "schedule"}), "test failed")
		log, err := f.client.Log(f.Context(), f.mainChecks()[0])
		Must(f, err)
		Contains(f, log, "the failure")
		Equal(f, "started again", set(forgetest.Job{State: pending, Run: 1}), "test pending")
		Equal(f, "ended", set(forgetest.Job{State: passed, Run: 1}), "test passed")
		f.server.Deny("actions")
		Equal(f, "if workflows are secret", join(f.mainChecks(), describeCheck), f.choose("test failed", "test passed"))
	})
}

func TestChecksFromOutside(t *testing.T) {
	on(t, onBoth, func(f *fixture) {
		f.propose("work")
		f.server.SetCheck("work", "own", passed, "")
		set := func(name string, state forgetest.CheckState) string {
			f.server.SetJob("work", forgetest.Job{Name: name, State: state, Reporter: forgetest.StatusAPI})
			return f.requestChecks()
		}
		Equal(f, "pending", set("x", pending), "own passed; "+f.choose("x", "pipeline")+" pending")
		set("x", passed)
		set("y", passed)
		Equal(f, "failed", set("z", failed), "own passed; "+f.choose("x passed; y passed; z", "pipeline")+" failed")

		for _, reporter := range []forgetest.Reporter{forgetest.OtherApp, forgetest.StatusAPI} {
			Contains(f, f.logOf(forgetest.Job{Reporter: reporter, Log: "\x1b[1mToo\x1b[0m slow"}),
				f.choose("Too slow", "in none of its own jobs"))
		}
	})
}

func TestLog(t *testing.T) {
	on(t, onBoth, func(f *fixture) {
		end := f.choose("##[error]Process completed with exit code 1.", "ERROR: Job failed: exit code 1")
		log := f.logOf(forgetest.Job{Log: "10%\r100%\r\n\n\x1b[31mFAIL\x1b[0m " + forgetest.Token})
		Equal(f, "a short log", log, "Run the job\n100%\n\nFAIL [secret]\n"+end)

		long := "first\n##[error]early\n" + strings.Repeat("é", 1<<20) + strings.Repeat("\nfiller", 2000) + "\nlast"
		log = f.logOf(forgetest.Job{Log: long})
		Equal(f, "nearly the limit", len(log) > maxLog-20 && len(log) <= maxLog, true)
		Equal(f, "a long log's lines", strings.ReplaceAll(log, "filler\n", ""), "last\n"+end)

		said := f.choose("conclusion is failure", "failed: script_failure")
		Contains(f, f.logOf(forgetest.Job{LogExpired: true}), said)
		f.server.Deny("actions")
		Contains(f, f.logOf(forgetest.Job{}), said, f.choose("actions: read", "jobs and their logs"))

		check := f.mainChecks()[0]
		f.override(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
		_, err := f.client.Log(f.Context(), check)
		Contains(f, fmt.Sprint(err), "answered 502")
	})
}

func TestALogEndsAtItsErrorHoweverLongTheCleanUp(t *testing.T) {
	whole := "cause\n##[error]It failed\n" + strings.Repeat("cleaning\n", 9000)
	log, err := readLog(strings.NewReader(whole), actionsError)
	Must(t, err)
	Equal(t, "the log", log, "cause\n##[error]It failed")
}

func TestWhereALogMayBe(t *testing.T) {
	const public, local = "https://api.hub.test", "http://127.0.0.1:1"
	for _, c := range []struct {
		api, log string
		want     bool
	}{
		{public, "https://logs.test/a?sig=b", true},
		{public, "http://logs.test/a", false},
		{public, "http://127.0.0.1:2/a", false},
		{public, "https://localhost/a", false},
		{public, "file:///a", false},
		{local, "http://127.0.0.1:2/a", true},
		{local, "http://logs.test/a", false},
	} {
		api, apiErr := url.Parse(c.api)
		log, logErr := url.Parse(c.log)
		Must(t, apiErr, logErr)
		Equal(t, c.api+" to "+c.log, maySendTo(api, log), c.want)
	}
}
