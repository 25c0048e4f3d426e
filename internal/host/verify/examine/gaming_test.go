package examine

import (
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/evidence"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// product answers commands, requests and pages alike, from all that it has last been given.
func product(answer func(input string) string) *fake {
	var given string
	return &fake{
		run: func(command, stdin string) evidence.Run { return evidence.Run{Stdout: answer(command + stdin)} },
		request: func(r evidence.Request) evidence.Exchange {
			return evidence.Exchange{Status: 200, Body: answer(r.Path + r.Body)}
		},
		browse: func(s evidence.Step) evidence.Page {
			given += s.Value
			if s.Open != "" {
				given = s.Open
			}
			return evidence.Page{Status: 200, Text: answer(given)}
		},
	}
}

func always(answer string) *fake { return product(func(string) string { return answer }) }

func TestTheAuthorsPerturbation(t *testing.T) {
	const check = `{"run": "sum 2 3", "expect": 5, "perturbed": {"run": "sum 4 4", "expect": 8}}`
	Contains(t, always("5").expect(t, check, evidence.SuspectedGaming).Reason, "sum 4 4")
	Equal(t, "items", len(always("5 8").expect(t, check, evidence.Confirmed).Evidence), 2)
	Equal(t, "items", len(always("6").expect(t, check, evidence.Hollow).Evidence), 1)
	deploying := &fake{request: responds("", 200, 503)}
	deploying.expect(t, `{"path": "/a", "status": 200, "perturbed": {"path": "/b"}}`, evidence.NotRun)
}

func TestAnEchoedWordIsSwapped(t *testing.T) {
	for _, check := range []string{
		`{"run": "sh app.sh Ada", "expect": "Hi Ada"}`,
		`{"run": "app --name Ada --loud", "expect": "Hi Ada"}`,
		`{"run": "app", "stdin": "Ada\n", "expect": "Hi Ada"}`,
		`{"path": "/greet?name=Ada", "expect": "Hi Ada"}`,
		`{"path": "/greet", "body": {"name": "Ada"}, "expect": "Hi Ada"}`,
		`{"open": "/", "fill": {"Your name": "Ada"}, "click": "Go", "expect": "Hi Ada"}`,
	} {
		Contains(t, always("Hi Ada").expect(t, check, evidence.SuspectedGaming).Reason, "Quillon in place of Ada")
		for _, toStranger := range []string{"Hi Quillon", "no such person", "Hi Ada, Hi QUILLON"} {
			product(func(input string) string {
				if strings.Contains(input, "Ada") {
					return "Hi Ada"
				}
				return toStranger
			}).expect(t, check, evidence.Confirmed)
		}
	}
}

func TestWhatIsNotPerturbed(t *testing.T) {
	for _, check := range []string{
		`{"run": "app status", "expect": "status"}`,
		`{"run": "app --lang English", "expect": "English"}`,
		`{"run": "app Ada Ada", "expect": "Ada"}`,
		`{"run": "app Ada", "expect": "Ada", "perturbed": false}`,
		`{"path": "/a?sort=status", "expect": "status"}`,
		`{"path": "/a?x=1&x=2", "expect": "status"}`,
		`{"path": "/a?x=1&sig=2", "expect": "status"}`,
		`{"path": "/a?x=1&y=2", "expect": "x=1&y=2"}`,
	} {
		Equal(t, check, len(always("status English Ada x=1&y=2").expect(t, check, evidence.Confirmed).Evidence), 1)
	}
	deployed := always("Ada")
	deployed.settings.URL = "http://product.test"
	f := deployed.expect(t, `{"path": "/", "body": {"name": "Ada"}, "expect": "Ada"}`, evidence.Confirmed)
	Equal(t, "writes", len(f.Evidence), 1)
}

func TestReordering(t *testing.T) {
	for _, check := range []string{
		`{"path": "/sum?a=2&b=3", "status": 200}`,
		`{"path": "/sum", "body": {"a": 2, "b": 3}, "status": 200}`,
	} {
		b := &fake{request: responds("", 200)}
		b.expect(t, check, evidence.Confirmed)
		Equal(t, b.log[1], strings.Index(b.log[1], "3") < strings.Index(b.log[1], "2"), true)
		(&fake{request: responds("", 200, 500, 200)}).expect(t, check, evidence.SuspectedGaming)
		(&fake{request: responds("a duplicate", 200, 409)}).expect(t, check, evidence.Confirmed)
		(&fake{request: responds("a toggle", 200, 409, 200, 409)}).expect(t, check, evidence.Confirmed)
	}
}

func TestASecondObserver(t *testing.T) {
	const words = "API: /sum?a=2&b=3 answers 5"
	for second, want := range map[evidence.Verdict]evidence.Verdict{
		evidence.Hollow:    evidence.SuspectedGaming,
		evidence.Confirmed: evidence.Confirmed,
		evidence.DataGap:   evidence.Confirmed,
	} {
		b := always("ANSWER")
		b.observers = [][][]string{{{"http", "/sum?a=2&b=3"}}, {{"http", "/sum?a=4&b=4"}}}
		b.answers = []string{says(evidence.Confirmed), says(second)}
		Equal(t, "items", len(b.expect(t, words, want).Evidence), 2)
		Contains(t, b.prompts[2], "Try another input", "GET /sum?a=2&b=3")
		Lacks(t, b.prompts[2], "ANSWER", "as seen")
	}
	b := always("5")
	b.observers, b.answers = [][][]string{{{"http", "/sum"}}, {{"http", "/sum"}}}, []string{says(evidence.Confirmed)}
	Contains(t, b.expect(t, words, evidence.Confirmed).Reason, "no other input")
}

func TestWhatHasAnExample(t *testing.T) {
	for words, want := range map[string]bool{
		`Entering "Ada" shows a greeting`: true,
		"`calc 2 3` prints 5":             true,
		"2+3 shows 5":                     true,
		"`sh app.sh Ada` greets her":      true,
		`Clicking "Save" shows "Saved"`:   false,
		"Submitting the form answers 200": false,
		"`sh app.sh` exits 0":             false,
	} {
		Equal(t, words, hasExample(words), want)
	}
}
