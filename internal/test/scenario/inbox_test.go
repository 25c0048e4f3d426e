package scenario

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/host/verify"
	"github.com/ralph-box/ralph-box/internal/host/verify/criterion"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const inboxPlan = `{"features": [
  {"id": "001", "description": "Sums", "passes": true, "acceptance_criteria": ["CONFIRMED"]},
  {"id": "002", "description": "Looks", "passes": true, "acceptance_criteria": ["TASTE"]},
  {"id": "003", "description": "Pays", "passes": false, "blocked_reason": "needs the key"},
  {"id": "004", "description": "Ships", "passes": false}
]}`

// literalExaminer takes a criterion's text for its verdict.
type literalExaminer struct{}

// recordVerification verifies one feature, or all for "", with literalExaminer and no box.
func recordVerification(p *Project, run, spec string) state.Project {
	p.Helper()
	project := p.State()
	Must(p, state.Make(project.Dir))
	l, err := ledger.Open(project.Ledger())
	Must(p, err)
	defer l.Close()
	plans := &hostfiles.Store{Layout: hostfiles.Layout{Project: folder.Dir(p.Dir), Plan: ".ralph/prd.json"}}
	_, err = verify.Tick{
		Ledger: l, State: project, Run: run, Plans: plans, Examiner: literalExaminer{}, Version: run, Spec: spec,
	}.Do(p.Context())
	Must(p, err)
	return project
}

func TestInboxDuringARun(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": inboxPlan})
	shared := t.TempDir()
	p.Env = append(p.Env, "SHARED="+shared)
	Contains(t, p.OutputOf("inbox"), "blocked_feature  003: Pays", "needs the key")
	recordVerification(p, "1", "")
	Contains(t, p.OutputOf("status"), "Verified  1 of 2 built", "2 items for you")
	Contains(t, p.OutputOf("plan", "--all"), "Verified  1 of 2 built", "001  Sums (verified)", "002  Looks\n")

	s := p.Start(strings.ReplaceAll(HeldAgent, "$SHARED", shared)).Until("holding")
	ids := gjson.Get(p.OutputOf("inbox", "--json"), "#.id").Array()
	Equal(t, "items", len(ids), 2)
	taste := ids[0].Str
	blocked := ids[1].Str
	shown := p.OutputOf("inbox", "show", taste)
	Contains(t, shown, "TASTE by judge", "open /: status 200", "purple page", ".png", "--accept")
	Lacks(t, shown, "\x1b")
	Contains(t, p.RefusalOf("inbox", "show", "nothing"), "no item", "Fix:")
	Contains(t, p.RefusalOf("inbox", "resolve", blocked, "--accept"), "TASTE or UNCLEAR")

	Contains(t, p.OutputOf("inbox", "resolve", blocked), "unblocked")
	Contains(t, p.OutputOf("inbox", "resolve", taste, "--accept", "--note", "fine by me"), "on your word")
	Contains(t, p.OutputOf("inbox", "resolve", taste)+p.OutputOf("inbox", "show", taste), "closed already",
		"fine by me")
	Equal(t, "the inbox", p.OutputOf("inbox")+p.OutputOf("inbox", "--json"), "Nothing needs you.\n[]\n")
	Files{"go": ""}.Write(t, shared)
	s.Wait(0)

	Equal(t, "status", gjson.Get(p.OutputOf("status", "--json"), "[built,verified,inbox]").Raw, "[4,2,0]")
	p.OutputOf("plan", "reopen", "001")
	Equal(t, "plan", gjson.Get(p.OutputOf("plan", "--json"), "[built,verified,features.#.verified]").Raw,
		"[3,1,[false,true,false,false]]")
}

func TestInboxWithoutAPlan(t *testing.T) {
	t.Parallel()
	p := NewPlanlessProject(t, nil)
	stdout, stderr := p.Exec(0, "inbox")
	Equal(t, "output", stdout+stderr, "Nothing needs you.\n")
	p.WriteFile(".ralph/prd.json", "{")
	_, stderr = p.Exec(0, "inbox")
	Contains(t, stderr, "Blocked features are left out")
}

func TestCleanKeepsCitedEvidence(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": inboxPlan})
	// The first run's verdict is behind an open escalation, and the third's stands.
	var project state.Project
	for i, spec := range strings.Fields("002 002 002 001 001 001 001 001 001") {
		project = recordVerification(p, fmt.Sprint(i+1), spec)
	}
	Equal(t, "dry run", gjson.Get(p.OutputOf("clean", "--dry-run", "--json"), "evidence").Raw, `["2","4"]`)
	Contains(t, p.OutputOf("clean"), "Evidence  2, 4")
	Equal(t, "left", Sh(t, string(verify.RunsDir(project)), "echo *"), "1 3 5 6 7 8 9")
	Contains(t, p.OutputOf("inbox", "show", gjson.Get(p.OutputOf("inbox", "--json"), "0.id").Str), "purple page")
}

func (literalExaminer) Prepare(context.Context, []criterion.Criterion) error { return nil }

func (literalExaminer) Examine(_ context.Context, c criterion.Criterion) (evidence.Finding, error) {
	page := &evidence.Page{
		Step: evidence.Step{Open: "/"}, Status: 200, Text: "a \x1b[31mpurple page", PNG: []byte("png"),
	}
	return evidence.Finding{
		Verdict:  evidence.Verdict(c.Text),
		Reason:   "it is so",
		Judge:    "judge",
		Evidence: []evidence.Item{{Kind: evidence.Screenshot, Page: page}},
	}, nil
}
