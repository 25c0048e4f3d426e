package verify

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/host/verify/criterion"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const (
	confirmed, hollow, missing = evidence.Confirmed, evidence.Hollow, evidence.Missing
	// cutOff makes the examiner fail.
	cutOff evidence.Verdict = "cut off"
)

var errCutOff = errors.New("cut off")

// findings holds the verdict that the examiner gives each criterion, by the criterion's text.
type findings map[string]evidence.Verdict

// examiner gives scripted verdicts, and fails the test if it is asked about any other criterion.
type examiner struct {
	*testing.T
	left       findings
	prepared   bool
	prepareErr error
	output     string
}

func (e *examiner) Prepare(_ context.Context, due []criterion.Criterion) error {
	if e.prepared || len(due) == 0 || e.prepareErr == nil && len(due) != len(e.left) {
		e.Errorf("prepared for %d criteria (again: %v), want %v", len(due), e.prepared, e.left)
	}
	e.prepared = e.prepareErr == nil
	return e.prepareErr
}

func (e *examiner) Examine(_ context.Context, c criterion.Criterion) (evidence.Finding, error) {
	verdict, expected := e.left[c.Text]
	if !expected || !e.prepared {
		e.Fatalf("examined %q (prepared: %v)", c.Text, e.prepared)
	}
	delete(e.left, c.Text)
	if verdict == cutOff {
		clear(e.left)
		return evidence.Finding{}, errCutOff
	}
	items := []evidence.Item{
		{Kind: evidence.Command, Run: &evidence.Run{Command: "sh app.sh", Stdout: "printed\n" + e.output}},
		{Kind: evidence.Screenshot, Page: &evidence.Page{PNG: []byte("png")}},
	}
	return evidence.Finding{Verdict: verdict, Reason: "as seen " + e.output, Judge: "judge", Evidence: items}, nil
}

// A project has a real ledger and a real plan file.
type project struct {
	*testing.T
	Tick
	file       string
	ticks      int
	events     []event.Payload // of the last tick
	output     string
	prepareErr error
	afterEdit  error // what EditPlan returns after it has written the plan
}

// planWith returns a plan whose one feature, 001, is done and has these criteria.
func planWith(criteria ...string) string {
	const format = `{"features": [{"id": "001", "description": "Sums", "passes": true, "acceptance_criteria": ["%s"]}]}`
	return fmt.Sprintf(format, strings.Join(criteria, `", "`))
}

func newProject(t *testing.T, name, content string) *project {
	p := &project{T: t, file: t.TempDir() + "/" + name}
	p.State = state.ForProject(folder.Dir(t.TempDir()), "/project")
	p.Plans = p
	p.Version = "v1"
	Must(t, state.Make(p.State.Dir))
	var err error
	p.Ledger, err = ledger.Open(p.State.Ledger())
	Must(t, err)
	t.Cleanup(func() { p.Ledger.Close() })
	p.write(content)
	return p
}

func (p *project) write(content string) { Must(p, os.WriteFile(p.file, []byte(content), 0o600)) }

func (p *project) ReadPlan() (*plan.Plan, error) {
	data, err := os.ReadFile(p.file)
	Must(p, err)
	return plan.Parse(p.file, data)
}

func (p *project) EditPlan(edit func(*plan.Plan) (*plan.Plan, error)) error {
	edited, err := edit(p.plan())
	if err != nil {
		return err
	}
	p.write(string(edited.Bytes()))
	return p.afterEdit
}

func (p *project) plan() *plan.Plan {
	read, err := p.ReadPlan()
	Must(p, err)
	return read
}

// try runs a tick that must examine exactly the given criteria.
func (p *project) try(want findings) (event.VerifyFinished, error) {
	p.Helper()
	e := &examiner{T: p.T, left: want, output: p.output, prepareErr: p.prepareErr}
	p.ticks++
	p.events = nil
	t := p.Tick
	t.Run = fmt.Sprint("run", p.ticks)
	t.Examiner = e
	t.Emit = func(e event.Payload) { p.events = append(p.events, e) }
	finished, err := t.Do(p.Context())
	if len(e.left) > 0 {
		p.Errorf("not examined: %v", e.left)
	}
	return finished, err
}

// tick runs a tick that must succeed, and compares what it emitted with want.
func (p *project) tick(found findings, want string) event.VerifyFinished {
	p.Helper()
	finished, err := p.try(found)
	Must(p, err)
	Equal(p, fmt.Sprint("tick ", p.ticks), p.eventWords(), want)
	return finished
}

// eventWords sums up the last tick's events, with one word for each but the first and the last.
func (p *project) eventWords() string {
	var words []string
	for _, payload := range p.events {
		switch e := payload.(type) {
		case event.VerifyVerdict:
			words = append(words, string(e.Verdict))
		case event.VerifyFiled:
			words = append(words, fmt.Sprint("filed-", e.Try))
		case event.VerifyEscalated:
			word := string(e.Concern)
			if e.Systemic {
				word += "-systemic"
			}
			words = append(words, word)
		case event.VerifyNote:
			words = append(words, "note")
		}
	}
	return strings.Join(words, " ")
}

func (p *project) commit() { p.Version += "+" }

// build marks every open feature as done, as a run would.
func (p *project) build() {
	for _, f := range p.plan().Features {
		if f.IsOpen() {
			p.record(f, event.IterationAccepted{})
			Must(p, p.EditPlan(func(before *plan.Plan) (*plan.Plan, error) { return before.MarkDone(f, 1) }))
		}
	}
	p.commit()
}

func (p *project) record(f plan.Feature, payload event.Payload) {
	Must(p, p.Ledger.Record(event.Event{Time: time.Now(), Run: "build", Feature: f.ID, Payload: payload}))
}

func (p *project) inbox() Inbox { return Inbox{Ledger: p.Ledger, State: p.State, Plan: p.plan()} }

func (p *project) items() []Item {
	items, err := p.inbox().Items()
	Must(p, err)
	return items
}

func (p *project) wantInbox(want ...event.Concern) {
	p.Helper()
	var got []event.Concern
	for _, item := range p.items() {
		got = append(got, item.Concern)
	}
	if !slices.Equal(got, want) {
		p.Fatalf("the inbox has %v, want %v", got, want)
	}
}

func (p *project) resolve(accept bool) error {
	_, err := p.inbox().Resolve(p.items()[0], "seen", accept)
	return err
}

func (p *project) tally() string {
	t, err := TallyOf(p.Ledger, p.plan())
	Must(p, err)
	return fmt.Sprintf("%d of %d", t.Verified, t.Built)
}

func (p *project) sh(script string) string {
	p.Helper()
	return Sh(p, string(p.State.Dir), script)
}
