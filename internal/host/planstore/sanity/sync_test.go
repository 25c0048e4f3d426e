package sanity

import (
	"errors"
	"net/http"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	"github.com/ralph-box/ralph-box/internal/test/sanitytest"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const twoFeatures = `{"project": "demo", "features": [
	{"_key": "a", "id": "001", "description": "One", "passes": false},
	{"_key": "b", "id": "002", "description": "Two", "blocked_reason": "needs a key"}]}`

// A host uses a store as a run does, but opens it anew each time, as after a kill.
type host struct {
	*sanitytest.Server
	t      *testing.T
	dir    folder.Dir
	mirror []byte
}

func newHost(t *testing.T, document string) *host {
	t.Parallel()
	h := &host{Server: sanitytest.New(t), t: t, dir: folder.Dir(t.TempDir())}
	if document != "" {
		h.Put(document)
		h.sync()
		Equal(t, "first requests", h.Requests(), "query")
	}
	return h
}

func (h *host) store() *Store {
	s, err := Open(h.Settings(), h.dir)
	Must(h.t, err)
	return s
}

func (h *host) try() error {
	merged, commit, err := h.store().Sync(h.t.Context(), h.mirror)
	if err != nil {
		return err
	}
	h.mirror = merged
	return commit()
}

func (h *host) sync() {
	h.t.Helper()
	Must(h.t, h.try())
	Equal(h.t, "unsent after a sync", h.unsent(), 0)
}

func (h *host) unsent() int { return h.store().Unsent(h.mirror) }

func (h *host) local(path string) string { return gjson.GetBytes(h.mirror, path).String() }

func (h *host) remote(path string) string { return gjson.Get(h.Document(""), path).String() }

// set changes the mirror's feature at index i, which may be a new one.
func (h *host) set(i int, members string) {
	d, err := parse(h.mirror)
	Must(h.t, err)
	if i == len(d.features) {
		d.features = append(d.features, object{})
	}
	for name, value := range gjson.Parse(members).Map() {
		d.features[i][name] = []byte(value.Raw)
	}
	h.mirror = d.file("_id", "_rev", "_key")
}

func isProblem(t *testing.T, err error, kind problem.Kind, pieces ...string) {
	t.Helper()
	if err == nil {
		t.Fatal("no error")
	}
	p := problem.From(err)
	Equal(t, "kind of "+p.Cause, p.Kind, kind)
	Equal(t, "has a fix", p.Fix != "", true)
	Contains(t, p.Cause+"\n"+p.Fix, pieces...)
	Lacks(t, p.Cause+p.Fix, sanitytest.Token)
}

func TestOnlyResultsAreSent(t *testing.T) {
	h := newHost(t, twoFeatures)
	before := string(h.mirror)
	h.sync()
	Equal(t, "idle requests", h.Requests(), "doc")
	Equal(t, "idle mirror", string(h.mirror), before)

	h.set(0, `{"passes": true, "iterations_taken": 2, "description": "Local"}`)
	h.set(1, `{"blocked_reason": null}`)
	Equal(t, "unsent", h.unsent(), 2)
	h.sync()
	Equal(t, "requests", h.Requests(), "doc mutate")
	const fields = "features.#.[description,passes,iterations_taken,blocked_reason]"
	Equal(t, "remote", h.remote(fields), `[["One",true,2],["Two"]]`)
	Equal(t, "local", h.local("features.0.description"), "One")
}

func TestEditsOfAStateOutlastASync(t *testing.T) {
	reopen := (*plan.Plan).Reopen
	finish := func(p *plan.Plan, f plan.Feature) (*plan.Plan, error) { return p.MarkDone(f, 1) }
	for members, c := range map[string]struct {
		edit         func(*plan.Plan, plan.Feature) (*plan.Plan, error)
		studio, want string
	}{
		`"skipped": true`:                   {reopen, "", `[false]`},
		`"skipped": "too hard"`:             {reopen, "", `[]`},
		`"status": "cancelled"`:             {reopen, "", `["pending"]`},
		`"status": "done"`:                  {reopen, "", `[false,"pending"]`},
		`"status": "todo"`:                  {finish, "", `[true,"done"]`},
		`"done": false`:                     {finish, "", `[true,true]`},
		`"status": "done", "passes": false`: {finish, `"wip"`, `[true,"done"]`},
	} {
		t.Run(members, func(t *testing.T) {
			h := newHost(t, `{"features": [{"_key": "a", "description": "One", `+members+`}]}`)
			p, err := plan.Parse("p.json", h.mirror)
			Must(t, err)
			p, err = c.edit(p, p.Features[0])
			Must(t, err)
			h.mirror = p.Bytes()
			if c.studio != "" {
				h.Edit("a", "status", c.studio)
			}
			h.sync()
			Equal(t, "remote", h.remote("features.0.[passes,status,skipped,done]"), c.want)
			synced, err := plan.Parse("p.json", h.mirror)
			Must(t, err)
			Equal(t, "counts", synced.Counts(), p.Counts())
			Equal(t, "warnings", len(synced.Warnings()), 0)
		})
	}
}

func TestStudioEditsAreMergedAfterAConflict(t *testing.T) {
	h := newHost(t, twoFeatures)
	h.set(0, `{"passes": true, "iterations_taken": 1}`)
	h.set(1, `{"passes": true}`)
	h.BeforeMutation(func() {
		h.Edit("a", "description", `"Reworded"`)
		h.Edit("a", "blocked_reason", `"wait"`)
		h.Edit("a", "iterations_taken", "7")
		h.Remove("b")
		h.Append(`{"_key": "c", "description": "Three"}`)
	})
	h.sync()
	Equal(t, "requests", h.Requests(), "doc mutate doc mutate")
	const path = "features.#.[description,passes,iterations_taken,blocked_reason]"
	const want = `[["Reworded",true,1,"wait"],["Three"`
	Contains(t, h.remote(path), want)
	Contains(t, h.local(path), want)
}

func TestConflictsWithoutEndKeepTheResult(t *testing.T) {
	h := newHost(t, twoFeatures)
	h.set(0, `{"passes": true}`)
	edit := func() { h.Edit("b", "category", `"ui"`) }
	h.BeforeMutation(edit, edit, edit, edit, edit)
	err := h.try()
	isProblem(t, err, problem.KindFailure, "unexpected revision ID", "409")
	Equal(t, "unavailable", errors.Is(err, ErrUnavailable), true)
	h.sync()
	Equal(t, "passes", h.Feature("a", "passes"), "true")
}

func TestAnOutageLosesNoResult(t *testing.T) {
	const retried = "doc doc doc"
	for status, requests := range map[int]string{429: retried, 502: retried, 503: retried, 500: "doc"} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			h := newHost(t, twoFeatures)
			h.set(0, `{"passes": true}`)
			h.Fail(status)
			Equal(t, "unavailable", errors.Is(h.try(), ErrUnavailable), true)
			Equal(t, "requests", h.Requests(), requests)
			Equal(t, "unsent", h.unsent(), 1)
			h.Recover()
			h.FailNext(429, 0, 429)
			h.sync()
			Equal(t, "passes", h.Feature("a", "passes"), "true")
		})
	}
}

func TestAppendedFeaturesArriveOnce(t *testing.T) {
	const proposal = `{"id": "003", "description": "Three"}`
	for name, start := range map[string]string{
		"list":    twoFeatures,
		"no list": `{}`,
		"null":    `{"features": null}`,
		"empty":   `{"features": []}`,
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t, start)
			n := int(gjson.Get(start, "features.#").Int())
			h.set(n, proposal)
			h.set(n+1, proposal)
			Equal(t, "unsent", h.unsent(), 2)
			h.LoseAnswer(0)
			Equal(t, "unavailable", errors.Is(h.try(), ErrUnavailable), true)

			h.set(n+1, `{"passes": true}`)
			h.LoseAnswer(http.StatusBadGateway)
			h.sync()
			h.set(n+2, proposal)
			h.sync()
			const want = `[["ralphFeature",false],["ralphFeature",true],["ralphFeature",false]]`
			Equal(t, "added", h.remote(`features.#(id=="003")#|#.[_type,passes]`), want)
			Equal(t, "keys", h.local("features.#._key"), h.remote("features.#._key"))
		})
	}
}

func TestAResultTakenBackAfterALostAnswer(t *testing.T) {
	h := newHost(t, twoFeatures)
	h.set(0, `{"passes": true}`)
	h.LoseAnswer(0)
	Equal(t, "unavailable", errors.Is(h.try(), ErrUnavailable), true)
	h.set(0, `{"passes": false}`)
	Equal(t, "unsent", h.unsent(), 1)
	h.sync()
	Equal(t, "passes", h.Feature("a", "passes"), "false")
}

func TestAKillAtAnyStepLosesNothing(t *testing.T) {
	for name, written := range map[string]bool{"before the mirror is written": false, "before the commit": true} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t, twoFeatures)
			h.set(0, `{"passes": true}`)
			h.set(2, `{"id": "003"}`)
			for i, reason := range []string{`"first"`, `"second"`} {
				h.Edit("b", "blocked_reason", reason)
				merged, _, err := h.store().Sync(t.Context(), h.mirror)
				Must(t, err)
				if written && i == 0 {
					h.mirror = merged
				}
				Equal(t, "unsent", h.unsent(), 0)
			}
			Equal(t, "sent", h.remote("features.#.passes"), "[true,false]")

			h.Edit("a", "passes", "false")
			h.Edit("b", "blocked_reason", `"third"`)
			h.Remove("003")
			h.set(1, `{"iterations_taken": 4}`)
			h.sync()
			const fields = "features.#.[passes,iterations_taken,blocked_reason]"
			Equal(t, "merged", h.local(fields), `[[false,0,null],[false,4,"third"]]`)
		})
	}
}

func TestAPatchThatMatchesNothingIsNoticed(t *testing.T) {
	for name, i := range map[string]int{"result": 0, "new feature": 2} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t, twoFeatures)
			h.set(i, `{"passes": true}`)
			h.MatchNothing()
			isProblem(t, h.try(), problem.KindFailure, "does not show it")
			h.sync()
			Equal(t, "done", h.remote("features.#(passes==true)#|#"), "1")
		})
	}
}

func TestAnOldDraftReopensFeatures(t *testing.T) {
	h := newHost(t, twoFeatures)
	h.set(0, `{"passes": true}`)
	h.sync()
	h.set(1, `{"passes": true}`)
	h.Put(twoFeatures)
	h.sync()
	Equal(t, "passes", h.local("features.#.passes"), "[false,true]")
}

func TestTheStoreSticksToItsDocument(t *testing.T) {
	h := newHost(t, "")
	h.Put(`{"_id": "drafts.a", "project": "draft"}`)
	isProblem(t, h.try(), problem.KindUsage, "no published", "plan push")
	h.Put(twoFeatures)
	h.sync()
	h.Put(`{"_id": "earlier", "project": "other", "features": [{"_key": "a"}]}`)
	h.sync()
	Equal(t, "project", h.local("project"), "demo")

	h.Delete("plan")
	h.set(0, `{"passes": true}`)
	isProblem(t, h.try(), problem.KindUsage, "plan is gone", "1 feature")
	h.set(0, `{"passes": false}`)
	h.sync()
	Equal(t, "project", h.local("project"), "other")
}

func TestFeaturesWithoutKeysOfTheirOwn(t *testing.T) {
	for name, features := range map[string]string{
		"none":     `[{"_key": null}]`,
		"repeated": `[{"id": "1"}, {"id": "1"}]`,
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t, "")
			h.Put(`{"features": ` + features + `}`)
			isProblem(t, h.try(), problem.KindUsage, "_key", "--force")
			plan, err := h.store().Pull(t.Context())
			Must(t, err)
			Must(t, h.store().Push(t.Context(), plan, true))
			h.sync()
		})
	}
}

func TestBrokenLocalFiles(t *testing.T) {
	h := newHost(t, twoFeatures)
	h.set(0, `{"passes": true}`)
	Must(t, h.store().dir.Write(folder.File{Name: seenFile, Data: []byte("{")}))
	isProblem(t, h.try(), problem.KindFailure, seenFile, "delete it")
	Must(t, h.store().dir.Delete(seenFile))
	h.Remove("b")
	h.sync()
	Equal(t, "passes", h.remote("features.#.passes"), "[true]")

	h.mirror = h.mirror[:40]
	isProblem(t, h.try(), problem.KindUsage, "prd.json is not a JSON object")
}
