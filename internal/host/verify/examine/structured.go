package examine

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/host/verify/criterion"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
)

var passed = finding(evidence.Confirmed, "the product did all that the check expects")

func checkCommand(ctx context.Context, r *recorder, c *criterion.Command) (evidence.Finding, error) {
	run, err := r.run(ctx, c.Run, c.Stdin)
	return judgeRun(c, run), err
}

func judgeRun(c *criterion.Command, run evidence.Run) evidence.Finding {
	switch absent := firstMissing(run.Stdout+"\n"+run.Stderr, c.Expect); {
	case run.TimedOut:
		return finding(evidence.Hollow, "the command did not end in time")
	case isNotFound(c.Run, run) && c.ExitCode != 127:
		return finding(evidence.Missing, "the command was not found")
	case run.ExitCode != c.ExitCode:
		return finding(evidence.Hollow, fmt.Sprintf("the command exited %d, not %d", run.ExitCode, c.ExitCode))
	case absent != "":
		return finding(evidence.Hollow, fmt.Sprintf("the command did not print %q", absent))
	}
	return passed
}

var noScript = lazy.Regexp(`(?i)(cannot|can't) open|cannot find module|no such file`)

// isNotFound reports whether the program does not exist, or is an interpreter whose script does not.
// Interpreters share no exit code for that, so their message is read.
func isNotFound(command string, run evidence.Run) bool {
	if run.ExitCode == 127 {
		return true
	}
	words := strings.Fields(command)
	if run.ExitCode == 0 || len(words) < 2 || !isInterpreter(words[0]) {
		return false
	}
	script := strings.TrimPrefix(words[1], "./")
	return slices.ContainsFunc(strings.Split(run.Stderr, "\n"), func(line string) bool {
		return noScript.MatchString(line) && strings.Contains(line, script)
	})
}

func checkCall(ctx context.Context, r *recorder, c *criterion.Call) (evidence.Finding, error) {
	exchange, err := r.request(ctx, c.Request)
	if err == nil && isDeploying(exchange.Status) && c.Status != strconv.Itoa(exchange.Status) {
		err = errDeploying
	}
	return judgeExchange(c, exchange), err
}

func judgeExchange(c *criterion.Call, x evidence.Exchange) evidence.Finding {
	isExpected := strings.HasPrefix(strconv.Itoa(x.Status), strings.TrimRight(c.Status, "x"))
	switch absent := firstMissing(x.Body, c.Expect); {
	case x.Failure != "":
		return finding(evidence.Hollow, "there was no response: "+x.Failure)
	case !isExpected && x.Status == http.StatusNotFound:
		return finding(evidence.Missing, c.Request.Path+" answered 404")
	case !isExpected && x.Headers["Location"] != "":
		return finding(evidence.Hollow, fmt.Sprintf("%s answered %d and led to %s, not %s",
			c.Request.Path, x.Status, x.Headers["Location"], c.Status))
	case !isExpected:
		return finding(evidence.Hollow, fmt.Sprintf("%s answered %d, not %s", c.Request.Path, x.Status, c.Status))
	case absent != "":
		return finding(evidence.Hollow, fmt.Sprintf("the response lacks %q", absent))
	case len(c.JSON) > 0 && !gjson.Valid(x.Body):
		return finding(evidence.Hollow, "the response is not JSON")
	}
	for _, path := range slices.Sorted(maps.Keys(c.JSON)) {
		got := valueAt(x.Body, path)
		if !got.Exists() {
			return finding(evidence.Hollow, "the response has no "+path)
		}
		if !isSame(got, gjson.ParseBytes(c.JSON[path])) {
			return finding(evidence.Hollow, fmt.Sprintf("%s is %s, not %s", path, got.Raw, c.JSON[path]))
		}
	}
	return passed
}

var indexPattern = lazy.Regexp(`\[(\d+)\]`)

// valueAt looks up a path in JSON. It accepts $.items[0].name as well as items.0.name.
func valueAt(body, path string) gjson.Result {
	path = strings.TrimPrefix(indexPattern.ReplaceAllString(path, ".$1"), "$.")
	if path == "$" {
		return gjson.Parse(body)
	}
	return gjson.Get(body, strings.TrimPrefix(path, "."))
}

func isSame(a, b gjson.Result) bool {
	switch {
	case a.IsObject() && b.IsObject():
		return maps.EqualFunc(a.Map(), b.Map(), isSame)
	case a.IsArray() && b.IsArray():
		return slices.EqualFunc(a.Array(), b.Array(), isSame)
	case a.Type == gjson.Number && b.Type == gjson.Number:
		return a.Num == b.Num && a.Int() == b.Int() // long ids differ beyond a float's digits
	}
	return a.Type == b.Type && a.Type != gjson.JSON && a.Str == b.Str
}

func (e *Examiner) checkVisit(ctx context.Context, r *recorder, v *criterion.Visit) (evidence.Finding, error) {
	for _, step := range v.Steps {
		page, err := r.browse(ctx, step.Step)
		if err == nil && isDeploying(page.Status) {
			err = errDeploying
		}
		if f := judgePage(step, page); err != nil || f.Verdict != evidence.Confirmed {
			return f, err
		}
	}
	if v.Question == "" {
		return passed, nil
	}
	page, err := r.browse(ctx, evidence.Step{Screenshot: true})
	if err != nil || len(page.PNG) == 0 {
		return finding(evidence.NotRun, "no screenshot could be taken"), err
	}
	return e.judge(ctx, screenshotPrompt(e.secrets.hide(v.Question)), v.Question, page.PNG)
}

// judgePage judges the page after one step. A form may be refused with a 4xx, since its message may be
// what the step expects.
func judgePage(step criterion.Step, page evidence.Page) evidence.Finding {
	action := criterion.Action(step.Step)
	switch absent := firstMissing(page.Text, step.Expect); {
	case page.Absent:
		return finding(evidence.Missing, "there is nothing to "+action)
	case page.Failure != "":
		return finding(evidence.Hollow, "could not "+action+": "+page.Failure)
	case page.Status == http.StatusNotFound:
		return finding(evidence.Missing, page.URL+" answered 404")
	case page.Status >= 500 || page.Status >= 400 && step.Open != "" && step.Expect == nil:
		return finding(evidence.Hollow, fmt.Sprintf("%s answered %d", page.URL, page.Status))
	case absent != "":
		return finding(evidence.Hollow, fmt.Sprintf("after %s, the page does not show %q", action, absent))
	}
	return passed
}

// firstMissing returns the first expected text that is not there, however it is spaced or wrapped.
func firstMissing(in string, expected []string) string {
	fold := func(s string) string { return strings.Join(strings.Fields(s), " ") }
	for _, want := range expected {
		if !strings.Contains(fold(in), fold(want)) {
			return want
		}
	}
	return ""
}
