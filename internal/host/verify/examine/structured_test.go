package examine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/host/verify/criterion"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const (
	cli = `{"run": "sh app.sh", "expect": "hello there"}`
	api = `{"path": "/a", "expect": "ok", "json": {"$.items[0].n": 1, "o": {"a": null, "b": "c"}}}`
	ui  = `{"open": "/", "click": "Go", "expect": "Done"}`

	goodBody = `{"ok": 1, "items": [{"n": 1.0}], "o": {"b": "c", "a": null}}`
)

func TestCommands(t *testing.T) {
	for run, want := range map[evidence.Run]evidence.Verdict{
		{Stdout: "hello\n there\n"}:             evidence.Confirmed,
		{Stdout: "bye"}:                         evidence.Hollow,
		{Stdout: "hello there", ExitCode: 1}:    evidence.Hollow,
		{Stdout: "hello there", TimedOut: true}: evidence.Hollow,
		{ExitCode: 127}:                         evidence.Missing,
		{ExitCode: 2, Stderr: "sh: 0: cannot open app.sh: No such file"}:  evidence.Missing,
		{ExitCode: 2, Stderr: "cat: data.txt: No such file or directory"}: evidence.Hollow,
	} {
		b := &fake{run: prints(run)}
		f := b.expect(t, cli, want)
		Equal(t, "needs", b.asked, Needs{Commands: true})
		Equal(t, "the record", f.Judge+" "+f.Evidence[0].Run.Command, "ralph-box sh app.sh")
	}
}

func TestCalls(t *testing.T) {
	padding := strings.Repeat("x", 9e4)
	for _, c := range []struct {
		check, body string
		status      int
		want        evidence.Verdict
	}{
		{api, goodBody, 201, evidence.Confirmed},
		{api, goodBody, 404, evidence.Missing},
		{api, goodBody, 500, evidence.Hollow},
		{api, "ok", 200, evidence.Hollow},
		{api, strings.Replace(goodBody, "1.0", `"1"`, 1), 200, evidence.Hollow},
		{api, strings.Replace(goodBody, "ok", "no", 1), 200, evidence.Hollow},
		{`{"path": "/", "json": {"a": null}}`, `{}`, 200, evidence.Hollow},
		{`{"path": "/", "status": 404}`, "", 404, evidence.Confirmed},
		{`{"path": "/", "status": 503}`, "", 503, evidence.Confirmed},
		{`{"path": "/", "expect": "middle"}`, padding + "middle" + padding, 200, evidence.Confirmed},
	} {
		b := &fake{request: responds(c.body, c.status)}
		f := b.expect(t, c.check, c.want)
		Equal(t, "needs", b.asked, Needs{Server: true})
		Equal(t, "is bounded", len(f.Evidence[0].Exchange.Body) <= maxOutput, true)
	}
}

func TestVisits(t *testing.T) {
	for want, pages := range map[evidence.Verdict][]evidence.Page{
		evidence.Confirmed: {{Status: 200, Text: "Done"}},
		evidence.Missing:   {{Status: 404, Text: "Done"}, {Status: 200, Failure: "none", Absent: true}},
		evidence.Hollow: {
			{Status: 200, Text: "Go", Tree: "Done"}, {Status: 500, Text: "Done"}, {Failure: "refused"},
		},
	} {
		for _, page := range pages {
			b := &fake{browse: shows(page)}
			Equal(t, "the first kind", b.expect(t, ui, want).Evidence[0].Kind, evidence.DOM)
			Equal(t, "needs", b.asked, Needs{Server: true, Browser: true})
		}
	}
}

func TestScreenshotIsOneQuestion(t *testing.T) {
	for _, want := range []evidence.Verdict{evidence.Confirmed, evidence.Hollow} {
		b := &fake{browse: shows(evidence.Page{Status: 200, Text: "PAGE"}), answers: []string{says(want)}}
		f := b.expect(t, `{"open": "/", "screenshot": "Is it red?"}`, want)
		Equal(t, "what was judged", fmt.Sprintln(f.Judge, b.pngs, f.Evidence[1].Kind), "codex [png] screenshot\n")
		Contains(t, b.prompts[0], "Is it red?", ScreenshotName)
		Lacks(t, b.prompts[0], "PAGE")
	}
}

func TestEveryVariantMustHold(t *testing.T) {
	const check = `{"run": "double {n}", "expect": "{out}", "variants": [{"n": 1, "out": 2}, {"n": 2, "out": 4}]}`
	f := (&fake{run: prints(evidence.Run{Stdout: "2"})}).expect(t, check, evidence.Hollow)
	Contains(t, f.Reason, "variant 2 of 2", "double 2")
	f = (&fake{run: prints(evidence.Run{Stdout: "2 4"})}).expect(t, check, evidence.Confirmed)
	Equal(t, "items", len(f.Evidence), 2)

	const paths = `{"path": "/a", "status": 200, "variants": [{"path": "/b"}]}`
	(&fake{request: responds("", 503, 503, 200)}).expect(t, paths, evidence.NotRun)
	(&fake{request: responds("", 503, 503, 404)}).expect(t, paths, evidence.Missing)
}

func TestDeployInProgress(t *testing.T) {
	for want, statuses := range map[evidence.Verdict][]int{
		evidence.Confirmed: {503, 200},
		evidence.NotRun:    {502, 503, 200},
		evidence.Hollow:    {502, 500},
	} {
		b := &fake{request: responds(goodBody, statuses...)}
		f := b.expect(t, api, want)
		Equal(t, "tags and tries", fmt.Sprint(f.Tags, len(b.log), len(f.Evidence)), "[DEPLOY_IN_PROGRESS] 2 2")
	}
	(&fake{browse: shows(evidence.Page{Status: 503})}).expect(t, ui, evidence.NotRun)
}

func TestStoppingEndsTheWaitForADeploy(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	b := &fake{t: t, request: func(evidence.Request) evidence.Exchange {
		cancel()
		return evidence.Exchange{Status: 503}
	}}
	b.settings.DeployWait = time.Hour
	c, e := read(t, api), New(b, b.settings, "")
	Must(t, e.Prepare(ctx, []criterion.Criterion{c}))
	_, err := e.Examine(ctx, c)
	Equal(t, "stopped", errors.Is(err, context.Canceled), true)
}

func TestWhatCannotBeTried(t *testing.T) {
	for written, lacks := range map[string]Needs{
		cli: {Commands: true}, api: {Server: true}, ui: {Browser: true},
		"CLI: it prints": {}, "Totals are right": {Server: true}, "API: it answers": {Models: true},
	} {
		Equal(t, "evidence", len((&fake{lacks: lacks}).expect(t, written, evidence.NotRun).Evidence), 0)
	}
}

func TestPrepareFails(t *testing.T) {
	f := (&fake{fails: fmt.Errorf("%w: npm ci exited 1", ErrNotUp)}).expect(t, ui, evidence.Hollow)
	Contains(t, f.Reason, "npm ci exited 1")

	b := &fake{t: t, fails: errors.New("no key")}
	Equal(t, "the error", New(b, b.settings, "").Prepare(t.Context(), []criterion.Criterion{read(t, ui)}), b.fails)
}

func TestEnvironmentErrorsStopTheRun(t *testing.T) {
	for _, written := range []string{cli, api, ui, "API: it answers"} {
		b := &fake{envErr: errors.New("the box died"), run: prints(evidence.Run{}), request: responds("", 200),
			browse: shows(evidence.Page{}), observers: [][][]string{{{"http", "/"}, {"http", "/"}}}}
		_, err := b.examine(t, written)
		Equal(t, written, err, b.envErr)
		Equal(t, "calls", len(b.log), 1)
	}
}
