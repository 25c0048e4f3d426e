package examine

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/verify/criterion"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// A fake is a scripted Environment. It fails the test if a part is used that was not prepared, if a call
// has no script, or if an observer or an answer is left over.
type fake struct {
	t        *testing.T
	settings config.Verifier
	lacks    Needs
	fails    error // what Prepare returns

	browse    func(evidence.Step) evidence.Page
	request   func(evidence.Request) evidence.Exchange
	run       func(command, stdin string) evidence.Run
	observers [][][]string // each one's calls
	answers   []string

	asked, has Needs
	inVisit    bool
	state      string
	log        []string // what the product was asked
	replies    []string // to observers
	prompts    []string
	pngs       []string
	envErr     error
}

func (b *fake) need(what string, ok bool) {
	b.t.Helper()
	if !ok {
		b.t.Errorf("unexpected: %s", what)
		panic(what)
	}
}

func (b *fake) Prepare(_ context.Context, n Needs) (Needs, error) {
	b.asked = n
	b.has = Needs{
		Server:   n.Server && !b.lacks.Server,
		Commands: n.Commands && !b.lacks.Commands,
		Browser:  n.Browser && !b.lacks.Browser,
		Models:   n.Models && !b.lacks.Models,
	}
	return b.has, b.fails
}

func (b *fake) NewVisit(_ context.Context, state []byte) error {
	b.need("a visit", b.has.Server)
	b.inVisit, b.state = true, string(state)
	return nil
}

func (b *fake) VisitState(context.Context) ([]byte, error) { return []byte(b.state), nil }

func (b *fake) Browse(_ context.Context, s evidence.Step) (evidence.Page, error) {
	b.need("a step", b.has.Browser && b.inVisit && b.browse != nil)
	b.log = append(b.log, criterion.Action(s))
	page := b.browse(s)
	if s.Screenshot {
		page.PNG = []byte("png")
	}
	return page, b.envErr
}

func (b *fake) Request(_ context.Context, r evidence.Request) (evidence.Exchange, error) {
	b.need("a request", b.inVisit && b.request != nil)
	b.log = append(b.log, strings.TrimSpace(r.Method+" "+r.Path+" "+r.Body))
	x := b.request(r)
	x.Request = r
	return x, b.envErr
}

func (b *fake) Run(_ context.Context, command, stdin string) (evidence.Run, error) {
	b.need("a command", b.has.Commands && b.run != nil)
	b.log = append(b.log, command)
	run := b.run(command, stdin)
	run.Command, run.Stdin = command, stdin
	return run, b.envErr
}

func (b *fake) Observe(ctx context.Context, prompt string, tools http.Handler) error {
	b.need("an observer", b.has.Models && len(b.observers) > 0 && strings.HasPrefix(prompt, "You are the observer"))
	server := httptest.NewServer(tools)
	defer server.Close()
	for _, call := range b.observers[0] {
		shown, err := UseTool(ctx, server.URL+"/tools/", call[0], call[1:])
		if err != nil {
			shown = "refused: " + err.Error()
		}
		b.replies = append(b.replies, shown)
	}
	b.observers = b.observers[1:]
	b.prompts = append(b.prompts, prompt)
	return nil
}

func (b *fake) Judge(_ context.Context, prompt string, png []byte) (string, string, error) {
	b.need("a judge", b.has.Models && len(b.answers) > 0 && strings.HasPrefix(prompt, "You are the judge"))
	answer := b.answers[0]
	b.answers = b.answers[1:]
	b.prompts = append(b.prompts, prompt)
	b.pngs = append(b.pngs, string(png))
	return answer, "codex", b.envErr
}

// read makes a criterion from a check in JSON, or from prose.
func read(t *testing.T, written string) criterion.Criterion {
	t.Helper()
	if !strings.HasPrefix(written, "{") {
		return criterion.FromText("1", written)
	}
	all, err := criterion.Of(plan.Feature{ID: "1", Checks: []byte("[" + written + "]")})
	Must(t, err)
	return all[0]
}

func (b *fake) examine(t *testing.T, written string) (evidence.Finding, error) {
	t.Helper()
	b.t = t
	c, e := read(t, written), New(b, b.settings, filepath.Join(t.TempDir(), "login.json"))
	Must(t, e.Prepare(t.Context(), []criterion.Criterion{c}))
	return e.Examine(t.Context(), c)
}

func (b *fake) expect(t *testing.T, written string, verdict evidence.Verdict) evidence.Finding {
	t.Helper()
	f, err := b.examine(t, written)
	Must(t, err)
	Equal(t, written+": "+f.Reason, f.Verdict, verdict)
	Equal(t, "observers and answers left over", len(b.observers)+len(b.answers), 0)
	return f
}

func says(verdict evidence.Verdict) string {
	return fmt.Sprintf(`{"verdict": %q, "holds": %t, "reason": "as seen"}`, verdict, verdict == evidence.Confirmed)
}

func prints(run evidence.Run) func(_, _ string) evidence.Run {
	return func(_, _ string) evidence.Run { return run }
}

// responds answers with each status in turn, and then repeats the last.
func responds(body string, statuses ...int) func(evidence.Request) evidence.Exchange {
	return func(evidence.Request) evidence.Exchange {
		status := statuses[0]
		if len(statuses) > 1 {
			statuses = statuses[1:]
		}
		return evidence.Exchange{Status: status, Body: body}
	}
}

func shows(page evidence.Page) func(evidence.Step) evidence.Page {
	return func(evidence.Step) evidence.Page { return page }
}
