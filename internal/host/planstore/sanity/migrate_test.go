package sanity

import (
	"net/http"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const kitPlan = `{
  "project": "demo",
  "description": "a < b & é",
  "schema_version": "2.0",
  "features": [
    {
      "id": "001",
      "type": "bug",
      "description": "One",
      "depends_on": [],
      "passes": true,
      "iterations_taken": 3,
      "blocked_reason": null,
      "acceptance_criteria": {
        "unit_tests": [
          "a_test.go"
        ],
        "e2e_tests": []
      },
      "owner": "me"
    }
  ],
  "$schema": "plan.json"
}
`

func TestPushThenPullGivesThePlanBack(t *testing.T) {
	h := newHost(t, "")
	h.LoseAnswer(http.StatusServiceUnavailable)
	Must(t, h.store().Push(t.Context(), []byte(kitPlan), false))
	Equal(t, "types", h.remote("[_id,_type,features.0._type]"), `["ralph-project","ralphProject","ralphFeature"]`)
	Lacks(t, h.Document(""), "null")
	pulled, err := h.store().Pull(t.Context())
	Must(t, err)
	Equal(t, "pulled", string(pulled), kitPlan)
}

func TestPushOverwritesOnlyWhenForced(t *testing.T) {
	h := newHost(t, twoFeatures)
	plan := []byte(`{"features": [
		{"id": "001", "description": "One"}, {"id": "001", "description": "One", "_key": "a"}]}`)
	isProblem(t, h.store().Push(t.Context(), plan, false), problem.KindUsage, "2 features", "--force")
	Equal(t, "requests", h.Requests(), "doc")

	h.BeforeMutation(func() { h.Edit("a", "category", `"ui"`) })
	Must(t, h.store().Push(t.Context(), plan, true))
	Equal(t, "requests", h.Requests(), "doc mutate doc mutate")
	Equal(t, "replaced", h.remote("[_id,project,features.#.id]"), `["plan",["001","001"]]`)

	h.set(0, `{"passes": true}`)
	h.sync()
	Equal(t, "a run's result", h.remote("features.#.passes"), "[true,false]")
}

func TestPushFillsAnEmptyDocument(t *testing.T) {
	h := newHost(t, `{"project": "studio"}`)
	Must(t, h.store().Push(t.Context(), []byte(`{"features": [{"id": "1"}]}`), false))
	Equal(t, "document", h.remote("[_id,project,features.#]"), `["plan","studio",1]`)
}

func TestPushRefusesWhatIsNoPlan(t *testing.T) {
	h := newHost(t, "")
	for _, plan := range []string{"", "[]", `{"features": [1]}`, `{"features": {}}`} {
		isProblem(t, h.store().Push(t.Context(), []byte(plan), true), problem.KindUsage, "plan check")
	}
	Equal(t, "requests", h.Requests(), "")
}

func TestANamedDocument(t *testing.T) {
	h := newHost(t, twoFeatures)
	settings := h.Settings()
	settings.Document = "second"
	s, err := Open(settings, h.dir)
	Must(t, err)
	_, err = s.Pull(t.Context())
	isProblem(t, err, problem.KindUsage, "production/second")
	Must(t, s.Push(t.Context(), []byte(kitPlan), false))
	Contains(t, h.Document("second"), "a_test.go")

	h.Put(`{"_id": "second", "_type": "post"}`)
	isProblem(t, s.Push(t.Context(), []byte(kitPlan), true), problem.KindUsage, "is not a ralphProject")
}

func TestADocumentFromTheStudio(t *testing.T) {
	h := newHost(t, `{"features": [{"description": "Bare", "steps": null, "passes": null, "blocked_reason": ""}]}`)
	const want = `{"_key":"1","description":"Bare","passes":false,"iterations_taken":0,"blocked_reason":null}`
	Equal(t, "mirror", h.local("features.0|@ugly"), want)
	h.sync()
	Equal(t, "requests", h.Requests(), "doc")
}
