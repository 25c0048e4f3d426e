package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/clipperhouse/displaywidth"
	"golang.org/x/net/html"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// A fixture has a real ledger and repository, which the test writes as a run would.
type fixture struct {
	*testing.T
	Source
	ledger *ledger.Ledger
	at     event.Event
}

func newFixture(t *testing.T, features []plan.Feature, files Files) *fixture {
	t.Helper()
	listed, err := plan.Render(features, plan.JSON)
	Must(t, err)
	dir := NewRepo(t, Files{"prd.json": string(listed)})
	files.Write(t, dir)
	Sh(t, dir, "git switch -qc night; git add -A; git commit -qm work --allow-empty")
	fx := &fixture{T: t, at: event.Event{Run: "r1", Time: time.Date(2026, 1, 26, 22, 0, 0, 0, time.UTC)}}
	fx.State = state.ForProject(folder.Dir(t.TempDir()), dir)
	fx.Repo, err = repo.Open(t.Context(), dir)
	Must(t, err, state.Make(fx.State.Dir))
	fx.ledger, err = ledger.Open(fx.State.Ledger())
	Must(t, err)
	t.Cleanup(func() { fx.ledger.Close() })
	return fx
}

func (fx *fixture) record(payloads ...event.Payload) {
	for _, fx.at.Payload = range payloads {
		fx.at.Time = fx.at.Time.Add(time.Minute)
		Must(fx, fx.ledger.Record(fx.at))
	}
}

func (fx *fixture) iterate(f plan.Feature, payloads ...event.Payload) {
	fx.at.Iteration++
	fx.at.Feature = f.ID
	fx.record(event.IterationStarted{FeatureType: f.Type, Description: f.Description})
	fx.record(payloads...)
}

func (fx *fixture) head() string { return Sh(fx, string(fx.Repo.Dir), "git rev-parse HEAD") }

func (fx *fixture) render(format Format) string {
	fx.Helper()
	r, err := fx.Read(fx.Context())
	var out strings.Builder
	Must(fx, err)
	Must(fx, r.Write(&out, format))
	return out.String()
}

// browse returns the page as a real Chromium has it after its scripts have run.
func browse(t *testing.T, url string) *html.Node {
	t.Helper()
	if _, err := exec.LookPath("chromium"); err != nil {
		t.Skip("the browser tests need chromium on PATH")
	}
	dom := Sh(t, t.TempDir(), `HOME=$PWD chromium --headless --no-sandbox --no-proxy-server `+
		`--host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' `+
		`--disable-gpu --disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup `+ // only to start sooner
		`--user-data-dir=profile --virtual-time-budget=5000 --dump-dom `+url+` 2>/dev/null`)
	page, err := html.Parse(strings.NewReader(dom))
	Must(t, err)
	return page
}

func textOf(page *html.Node) string {
	var all strings.Builder
	for node := range page.Descendants() {
		if node.Type == html.TextNode {
			all.WriteString(node.Data)
		}
	}
	return all.String()
}

const markup = `"'></title></pre></svg><x-evil onclick=x><script>document.write(1)</script><img src=x>` +
	"\x1b[2J\u202e\n```\n# evil | [a](//evil)"

// hostileFixture has markup in each text that a plan, an agent or a gate can set.
func hostileFixture(t *testing.T) (fx *fixture, fields []string) {
	evil := func(field string) string {
		fields = append(fields, field+`:"'></title>`)
		return field + ":" + markup
	}
	first := plan.Feature{ID: "<x-evil>", Type: "feature", Description: evil("description")}
	second := plan.Feature{
		ID: "2", Type: "feature", Description: "second", DependsOn: []string{first.ID}, BlockedReason: evil("block"),
	}
	fx = newFixture(t, []plan.Feature{first, second}, Files{"<x-evil>.txt": evil("diff")})
	fx.record(
		event.RunStarted{Plan: "prd.json", Project: "/<x-evil>"},
		event.HostRefused{Host: evil("host"), Why: evil("why")},
	)
	fx.iterate(first,
		event.AttemptStarted{Cause: evil("fix")},
		event.WaitStarted{Message: evil("wait")},
		event.WaitFinished{},
		event.ModelReplied{Model: evil("model")},
		event.GateFinished{
			Gate: evil("gate"), Stage: event.StageAttempt, Cause: evil("failure"), Output: evil("output"),
		},
		event.WorkSaved{Why: event.SaveRejected, Ref: "refs/ralph/x", Commit: fx.head()},
		event.IterationRejected{Cause: evil("cause")},
	)
	account := event.Account{ClosingWords: evil("words"), LeftOpen: []string{evil("open")}}
	fx.iterate(first,
		event.FeatureAdded{ID: evil("added")},
		event.Notice{Level: event.Warning, Text: evil("notice")},
		event.IgnoredDeleted{Files: []string{evil("deleted")}, Restore: evil("restore")},
		event.GateFinished{Gate: evil("experiment"), Stage: event.StageBroken},
		event.IterationAccepted{Commit: fx.head(), Subject: evil("subject"), Account: account, Checks: event.Checks{
			Reviewed:     event.Reviewed{ReviewerNotes: []string{evil("reviewer")}},
			Proof:        event.Proof{Grade: event.Unproven, Tests: []string{evil("test")}, Note: evil("note")},
			Changes:      []string{evil("change")},
			Review:       []string{evil("review")},
			Warnings:     []string{evil("warning")},
			ManualChecks: []string{evil("manual")},
		}},
	)
	ending := event.Ending{Message: evil("ending"), Fix: evil("next")}
	fx.record(
		event.RequestFinished{URL: "javascript:evil"},
		event.RunFinished{ExitCode: 3, Branch: evil("branch"), Ending: ending},
	)

	// The verdict has two screenshots, of which only one is in the state folder.
	var picture bytes.Buffer
	Must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 9, 9))))
	Must(t, fx.State.Write(folder.File{Name: "seen.png", Data: picture.Bytes()}))
	outside := filepath.Join(t.TempDir(), "secret.png")
	Must(t, os.WriteFile(outside, picture.Bytes(), 0o600))
	claim := event.CriterionRef{Spec: "2", Key: "k", Criterion: evil("criterion")}
	verdict := event.VerifyVerdict{CriterionRef: claim, Verdict: evidence.Hollow, Reason: evil("reason")}
	_, err := fx.ledger.AddVerdict(ledger.Verdict{VerifyVerdict: verdict}, []evidence.Item{
		{Page: &evidence.Page{File: fx.State.Path("seen.png")}},
		{Page: &evidence.Page{File: outside}},
	})
	Must(t, err)
	Must(t, fx.ledger.Pin(ledger.Pin{CriterionRef: claim, InPlan: true}))
	escalated := event.VerifyEscalated{ID: "e1", Concern: event.ConcernTaste, Message: evil("escalation")}
	Must(t, fx.ledger.Escalate(ledger.Escalation{VerifyEscalated: escalated}))
	return fx, fields
}

func TestHostileTextStaysTextInABrowser(t *testing.T) {
	fx, fields := hostileFixture(t)
	dir := t.TempDir()
	Files{"report.html": fx.render(HTML)}.Write(t, dir)
	page := browse(t, "file://"+dir+"/report.html")
	Contains(t, textOf(page), append(fields, "<U+202E>")...)
	Lacks(t, textOf(page), "\x1b", "\u202e")
	var active []string
	for node := range page.Descendants() {
		if node.Type == html.ElementNode && (node.Data == "x-evil" || node.Data == "script" || node.Data == "img") {
			active = append(active, node.Data)
		}
		for _, a := range node.Attr {
			isLink := a.Key == "src" || a.Key == "href"
			isLocal := strings.HasPrefix(a.Val, "#") || strings.HasPrefix(a.Val, "data:")
			if strings.HasPrefix(a.Key, "on") || isLink && !isLocal {
				t.Errorf("%s has %s=%q", node.Data, a.Key, a.Val)
			}
		}
	}
	Equal(t, "beside the one screenshot from the state folder", strings.Join(active, " "), "img")
}

func TestHostileTextStaysTextInMarkdown(t *testing.T) {
	fx, fields := hostileFixture(t)
	written := fx.render(Markdown)
	Contains(t, written, fields...)
	Lacks(t, written, "\u202e")
	prose := regexp.MustCompile("(?ms)^``````.*?^``````$").ReplaceAllString(written, "")
	prose = regexp.MustCompile("(?m)^```sh\n.*\n```$").ReplaceAllString(prose, "")
	Lacks(t, regexp.MustCompile("`[^`\n]+`").ReplaceAllString(prose, ""), "evil", "`", "<")
	Contains(t, written, `# evil \| [a]`)
}

func TestThousandIterationsStayWithinBounds(t *testing.T) {
	features := make([]plan.Feature, 1000)
	for i := range features {
		features[i] = plan.Feature{
			ID:          fmt.Sprint(i + 1),
			Description: fmt.Sprint("Feature ", i+1),
			DependsOn:   []string{fmt.Sprint(i/2 + 1)},
		}
	}
	features[0].DependsOn = []string{"1000"} // a cycle
	features[999].Done = true
	fx := newFixture(t, features, Files{"large": strings.Repeat("a line of it\n", 20000)})
	fx.record(event.RunStarted{Plan: "prd.json"})
	commit := fx.head()
	for _, f := range features {
		fx.iterate(f, event.IterationAccepted{Commit: commit, Spent: event.Spent{Tokens: 10, CostUSD: 0.5}})
	}
	page := fx.render(HTML)
	Equal(t, fmt.Sprint(len(page), " bytes are under 8 MB"), len(page) < 8<<20, true)
	Equal(t, "pointers to a whole diff", strings.Count(page, "has the whole diff"), 1000)
	Contains(t, page, "did not end in order", `id="iteration-r1-1000"`)

	var read struct {
		State    string
		Features []struct {
			State string
			Cost  float64 `json:"cost_usd"`
		}
	}
	written := fx.render(JSON)
	Must(t, json.Unmarshal([]byte(written), &read))
	Equal(t, "the JSON", fmt.Sprint(read.State, len(read.Features), read.Features[999]), "crashed1000 {done 0.5}")
	Equal(t, "nulls", fmt.Sprint(regexp.MustCompile(`"\w+":null`).FindAllString(written, -1)), `["ending":null]`)
}

func TestGraphPutsAFeatureAfterWhatItNeeds(t *testing.T) {
	r := Document{Features: []*Feature{
		{ID: "d", DependsOn: []string{"a", "c"}},
		{ID: "a"},
		{ID: "b", DependsOn: []string{"a"}},
		{ID: "c", DependsOn: []string{"a"}},
		{ID: "alone"},
	}}
	for _, f := range r.Features {
		f.Description = "One row"
	}
	g := r.graph()
	var places []string
	for _, n := range g.Nodes {
		places = append(places, fmt.Sprint(n.ID, n.X/(nodeWidth+columnGap), n.Y/(nodeHeight+rowGap)))
	}
	Equal(t, "columns and rows", strings.Join(places, ", "), "a0 0, b1 0, c1 1, d2 0")
	Equal(t, "edges and loose features", fmt.Sprint(len(g.Edges), g.Loose[0].ID), "4alone")
}

func TestAGraphsNodeHasRoomForItsWholeLabel(t *testing.T) {
	long := &Feature{
		ID:          "a-rather-long-name-of-a-feature",
		Description: "Parse " + strings.Repeat("W", 60) + " and " + strings.Repeat("数", 30) + " in every table",
		DependsOn:   []string{"a"},
	}
	r := Document{Features: []*Feature{{ID: "a"}, long, {ID: "below", DependsOn: []string{"a"}}}}
	nodes := r.graph().Nodes
	var shown strings.Builder
	for _, row := range nodes[1].Rows {
		shown.WriteString(strings.ReplaceAll(row.Text, " ", ""))
		Equal(t, row.Text+" fits", displaywidth.String(row.Text) <= labelColumns && row.Y < nodes[1].Height, true)
	}
	Equal(t, "the label", shown.String(), strings.ReplaceAll(long.ID+long.Description, " ", ""))
	Equal(t, "the next node is below it", nodes[2].Y > nodes[1].Y+nodes[1].Height, true)
}

func TestServedPageFollowsTheRun(t *testing.T) {
	f := plan.Feature{ID: "1", Description: "One"}
	fx := newFixture(t, []plan.Feature{f}, nil)
	fx.record(event.RunStarted{Plan: "prd.json"})
	site := &site{source: &fx.Source, root: "/token/"}
	goOn := sync.OnceFunc(func() { fx.iterate(f, event.IterationRejected{Cause: "news since the page was opened"}) })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		site.ServeHTTP(w, r)
		goOn()
	}))
	defer server.Close()
	Contains(t, textOf(browse(t, server.URL+site.root)), "news since the page was opened")
}

func TestAnExperimentIsAmongTheGatesOnlyIfItBlocks(t *testing.T) {
	f := plan.Feature{ID: "1", Description: "Sums"}
	fx := newFixture(t, []plan.Feature{f}, nil)
	pinned := event.GateFinished{Gate: "test", Stage: event.StagePinned, Output: "want 5"}
	fx.record(event.RunStarted{Plan: "prd.json"})
	fx.iterate(f, pinned, event.NewGatesFinished(event.StageAttempt, event.Results{pinned}), event.IterationRejected{})
	proof := event.Proof{Grade: event.Proven, Tests: []string{"TestSum"}}
	fx.iterate(f, pinned, event.GateFinished{Gate: "install", Stage: event.StageOldCode},
		event.GateFinished{Gate: "test", Stage: event.StageOldCode},
		event.IterationAccepted{Commit: fx.head(), Checks: event.Checks{Proof: proof}})

	rejected, accepted, _ := strings.Cut(fx.render(Markdown), "### Iteration 2")
	Contains(t, rejected, "1 feature to merge (1 proven)", "✗ `test, as it was defined before,`", "want 5")
	Contains(t, accepted, "fails on the old code, as it should", "Proof: `proven by TestSum`")
	Lacks(t, accepted, "✗", "want 5")
}
