package criterion

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func planOf(t *testing.T, members string) *plan.Plan {
	t.Helper()
	p, err := plan.Parse("prd.json", []byte(`{"features": [{"id": "7", "description": "d", `+members+`}]}`))
	Must(t, err)
	return p
}

func criteriaOf(t *testing.T, members string) []Criterion {
	t.Helper()
	all, err := Of(planOf(t, members).Features[0])
	Must(t, err)
	return all
}

func words(all []Criterion) string {
	var texts []string
	for _, c := range all {
		texts = append(texts, c.Text)
	}
	return strings.Join(texts, " | ")
}

func TestWhereCriteriaComeFrom(t *testing.T) {
	const check, said = `{"type": "cli", "run": "a", "expect": "b"}`, "`a` exits 0 and prints \"b\""
	for members, want := range map[string]string{
		`"passes": true`:              "",
		`"steps": ["Run a", "See b"]`: "Run a; then: See b",
		`"steps": ["s"], "acceptance_criteria": ["a", "a"], "manual_checks": ["m"]`: "a | m",
		`"steps": ["s"], "acceptance_criteria": {"checks": [` + check + `]}`:        said,
		`"acceptance_criteria": {"checks": ["words", ` + check + `]}`:               "words | " + said,
		`"acceptance_criteria": ["words", ` + check + `]`:                           "words | " + said,
		`"acceptance_criteria": ` + check:                                           said,
		`"checks": ["npm test", ` + check + `]`:                                     said,
		`"acceptance_criteria": [{"type": "api", "description": "It answers"}]`:     "It answers",
	} {
		Equal(t, members, words(criteriaOf(t, members)), want)
	}
}

func TestForms(t *testing.T) {
	for _, tc := range []struct{ check, want string }{
		{
			`{"run": "a", "stdin": " x\n", "expect_text": ["b", 1.50], "expectExit": 2, "description": "Sums"}`,
			"Sums: `a` given \" x\\n\" exits 2 and prints \"b\" and prints \"1.50\"",
		},
		{
			`{"type": "api", "url": "http://localhost:3000/a?b=c d", "expect_status": 404}`,
			"GET /a?b=c%20d answers 404",
		},
		{
			`{"type": "api", "path": "a", "body": {"n": 1}, "json": {"x": true}, "json_path": "y", "equals": 2}`,
			`POST /a with {"n":1} answers 2xx and x is true and y is 2`,
		},
		{
			`{"type": "ui", "expect": "Hi", "click": "Go", "fill": {"B": "1", "A": "2"}, "url": "/"}`,
			`open /, fill "B" with "1", fill "A" with "2", click "Go", see "Hi"`,
		},
		{
			`{"open": "/", "steps": [{"expect": "x"}, {"fill": "A", "value": ""}, {"press": "Enter"}], ` +
				`"screenshot": "Red?"}`,
			`open /, see "x", fill "A" with "", press Enter, answer yes to "Red?"`,
		},
		{
			`{"path": "/{n}", "json": {"n": "{n}", "o": "{o}"}, "variants": [{"n": 1}, {"n": "b", "status": 201}]}`,
			`GET /1 answers 2xx and n is 1 and o is "{o}"; GET /b answers 201 and n is "b" and o is "{o}"`,
		},
		{
			`{"path": "/a", "status": 200, "variants": [{"url": "/b"}]}`,
			"GET /a answers 200; GET /b answers 200",
		},
		{
			`{"text": "Shows {m}", "variants": [{"m": "May"}, {"m": "June"}]}`,
			"Shows May; Shows June",
		},
		{
			`{"type": "ui", "text": "Shows totals", "variants": ["May", "June"]}`,
			"UI: Shows totals (for May); UI: Shows totals (for June)",
		},
	} {
		Equal(t, tc.check, words(criteriaOf(t, `"checks": [`+tc.check+`]`)), tc.want)
	}
}

func TestPerturbedBuildsOnTheFirstVariant(t *testing.T) {
	const check = `{"path": "/{a}/{b}", "status": 200, "variants": [{"a": 1, "b": 2}], "perturbed": {"b": 3}}`
	c := criteriaOf(t, `"checks": [`+check+`]`)[0]
	Equal(t, "the path", c.Perturbed.Call.Request.Path, "/1/3")
	Lacks(t, c.Text, "/1/3")
}

func TestMistakes(t *testing.T) {
	for check, want := range map[string]string{
		`{"type": "cli", "run": "a", "expct": "b"}`:                      `the key "expct" is not known`,
		`{"type": "cli", "run": "a"}`:                                    "expects nothing",
		`{"type": "cli", "run": "a", "expect": ""}`:                      `"expect" is ""`,
		`{"type": "cli", "run": "a", "expect": []}`:                      `"expect" is []`,
		`{"type": "cli", "run": "a", "expect": "b", "expect_text": "c"}`: "given twice",
		`{"type": "cli", "run": "a", "exit_code": "none"}`:               `"exit_code" is`,
		`{"type": "cli", "expect": "b"}`:                                 "no command",
		`{"type": "gui", "open": "/", "expect": "b"}`:                    `type "gui"`,
		`{"type": "api", "path": "/", "json": {}}`:                       "expects nothing",
		`{"type": "api", "status": 200}`:                                 "not a path",
		`{"type": "api", "path": "/", "status": "ok"}`:                   `"status" is`,
		`{"type": "api", "path": "/", "json_path": "a"}`:                 "only one of",
		`{"type": "ui", "open": "/", "click": "Go"}`:                     "expects nothing",
		`{"type": "ui", "open": "/", "screenshot": true}`:                `"screenshot" is true`,
		`{"type": "ui", "expect": "a"}`:                                  "opens no page",
		`{"type": "ui", "open": "/", "fill": "A", "expect": "a"}`:        "do not go together",
		`{"type": "ui", "steps": [{"open": "/"}, {"clik": "a"}]}`:        `step 2: the key "clik"`,
		`{"run": "a {x}", "expect": "b", "variants": [{"x": 1}, {}]}`:    "variant 2: {x} has no value",
		`{"run": "a", "expect": "b", "variants": [{"x": 1}]}`:            `variant 1: the key "x"`,
		`{"run": "a", "expect": "b", "perturbed": true}`:                 "perturbed: true is not an object",
	} {
		err := Check(planOf(t, `"acceptance_criteria": {"checks": [`+check+`]}`))
		Contains(t, fmt.Sprint(err), "feature 7: check 1: ", want)
		Equal(t, "has a fix", err != nil && problem.From(err).Fix != "", true)
	}
}

func TestKeysGoByMeaning(t *testing.T) {
	key := func(check string) string { return criteriaOf(t, `"checks": [`+check+`]`)[0].Key }
	first := key(`{"type": "cli", "run": "a", "expect": "b"}`)
	Equal(t, "respelt", key(`{"expect_text": "b", "run": "a", "description": "new"}`), first)
	Equal(t, "kept when changed", key(`{"run": "a", "expect": "c"}`) == first, false)
	Equal(t, "rewrapped", FromText("s", "a\n b").Key, FromText("s", "a b").Key)
}

func TestChecksSurviveEachFormat(t *testing.T) {
	p, err := plan.Parse("prd.yaml", []byte(`features:
  - description: d
    acceptance_criteria:
      checks:
        - &one
          type: cli
          run: "a && b > c # d"
          stdin: |
            x
          expect: 007
        - {<<: *one, expect: 5}
`))
	Must(t, err)
	Equal(t, "criteria in words", len(p.Features[0].Criteria), 0)
	Equal(t, "checks", string(p.Features[0].Checks),
		`[{"type":"cli","run":"a && b > c # d","stdin":"x\n","expect":"007"},`+
			`{"type":"cli","run":"a && b > c # d","stdin":"x\n","expect":5}]`)
	for format, isLost := range map[plan.Format]bool{plan.JSON: false, plan.YAML: false, plan.Markdown: true} {
		_, err := plan.Render(p.Features, format)
		Must(t, err)
		lost := fmt.Sprint(plan.LostFields(p.Features, format))
		Equal(t, fmt.Sprint("lost in ", format), strings.Contains(lost, "checks"), isLost)
	}
}

func TestKinds(t *testing.T) {
	for text, want := range map[string]Kind{
		"API: the page of results is full": API,
		"**cli:** it works":                CLI,
		"Clicking Save shows a banner":     UI,
		"GET /health answers":              API,
		"`calc 1 2` prints 3":              CLI,
		"Totals are right":                 Unknown,
		"The endpoint feeds the page":      Unknown,
	} {
		Equal(t, text, FromText("s", text).Cases[0].Kind(), want)
	}
}

func TestMarkdown(t *testing.T) {
	for _, tc := range []struct{ source, want string }{
		{
			"- [ ] box\n## Acceptance Criteria\n1. one\n   wrapped\n   - nested\n### More\n- [x] two\n## Notes\n- no",
			"one wrapped; nested | two",
		},
		{
			"**Acceptance criteria:**\r\n- one\r\n\r\n**Notes**\r\n- no",
			"one",
		},
		{
			"- no\n  - [ ] one\n- [x] two\n```\n- [ ] code\n```\n<!--\n- [ ] hidden\n-->",
			"one | two",
		},
		{
			"# T\n* one\n* two\n```json\n{\"sample\": ...}\n```",
			"one | two",
		},
		{
			"```yaml\nchecks:\n  - {type: api, path: /, status: 200}\n```",
			"GET / answers 200",
		},
		{
			"- one\n```json\n[{\"type\": \"api\", \"path\": \"/\", \"status\": 200}]\n```",
			"one | GET / answers 200",
		},
		{
			"Only words.",
			"",
		},
	} {
		all, err := FromMarkdown("specs/Sign up.md", []byte(tc.source))
		Must(t, err)
		Equal(t, tc.source, words(all), tc.want)
		for _, c := range all {
			Equal(t, "the spec", c.Spec, "Sign-up")
		}
	}
	_, err := FromMarkdown("a.md", []byte("```json\n{\"checks\": [}\n```"))
	Contains(t, fmt.Sprint(err), "a.md: a block of checks")
}
