package loop

import (
	"cmp"
	"crypto/rand"
	_ "embed"
	"os"
	"path"
	"strconv"
	"strings"
	"text/template"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/loop/internal/checkout"
)

// These limits, in bytes, keep a prompt's section on what failed under 8,000 with its own words.
const (
	causeBudget   = 600
	failureBudget = 7000
)

var (
	//go:embed prompt.md
	featureText string
	//go:embed draft.md
	draftText string
	//go:embed learn.md
	learnText string
	//go:embed config.md
	configText string
	//go:embed review.md
	reviewText string
	//go:embed rules.md
	builtInRules string

	featureTemplate = parsePrompt("prompt", featureText)
	draftTemplate   = parsePrompt("draft", draftText)
	learnTemplate   = parsePrompt("learn", learnText)
	configTemplate  = parsePrompt("config", configText)
	reviewTemplate  = parsePrompt("review", reviewText)
)

func parsePrompt(name, source string) *template.Template {
	funcs := template.FuncMap{
		"quote": func(s string) string { return text.Indent(s, "    ") },
		"list":  text.List,
	}
	return template.Must(template.New(name).Funcs(funcs).Parse(source))
}

func render(t *template.Template, data any) (string, error) {
	var prompt strings.Builder
	err := t.Execute(&prompt, data)
	return prompt.String(), err
}

// A promptFunc writes an attempt's prompt for one of its turns.
type promptFunc func(turnFacts) (string, error)

// turnFacts are the parts of a prompt that are known only when a turn begins.
type turnFacts struct {
	Notes      []string // from the user
	Resumed    bool     // an agent was cut off in this attempt
	Handoff    string   // what an agent with a full context has left for the next
	HasMemory  bool
	IsReviewed bool // a reviewer follows
}

// featureData is what prompt.md reads.
type featureData struct {
	link.Assignment
	turnFacts
	Mark                   string
	Attempt, Attempts      int
	Sealed                 bool
	PlanName, ProgressName string
	Gates                  []gate.Gate
	RequireTests           bool
	HasTestGate            bool
	Specs                  []string
	Rules                  string
	Cause                  string // why the attempt before this one failed
	Failures               string // the output of the gates that failed, or the reviewer's objections
	Undone                 string
	AllowPaths             []string
	// ForgeTask is what a feature from a forge is to do, and Token ends the tags around the forge's text.
	ForgeTask, Token string
}

// featurePrompt asks an agent to build a task's feature, or to repair failing gates.
func (b *box) featurePrompt(task link.Assignment, a attempt, undone undoneChanges) promptFunc {
	s := b.settings
	data := featureData{
		Assignment:   task,
		Mark:         link.PromptPrefix,
		Attempt:      a.number,
		Attempts:     a.limit,
		Sealed:       s.Sealed,
		PlanName:     s.PlanName,
		ProgressName: s.ProgressName,
		Gates:        b.judge.Project().Gates,
		RequireTests: s.Checks.RequireTests,
		HasTestGate:  b.judge.HasTestGate(),
		Rules:        fillInRules(cmp.Or(s.PromptRules, builtInRules), task),
		Undone:       text.Line(undone.String(), causeBudget),
		AllowPaths:   s.Protected.Allowed,
	}
	if task.Forge != nil {
		data.ForgeTask = forgeTasks[task.Forge.Origin]
		data.Token = rand.Text()[:12]
	}
	if a.previous != nil {
		data.Cause = text.Line(a.previous.Cause, causeBudget)
		data.Failures = cmp.Or(a.previous.objections, a.previous.Failed.Describe(failureBudget))
	} else if task.Repair != nil {
		data.Failures = task.Repair.Failed.Describe(failureBudget)
	}
	return func(facts turnFacts) (string, error) {
		data.turnFacts = facts
		data.Specs = findSpecs(folder.Dir(s.Dir))
		return render(featureTemplate, data)
	}
}

// fillInRules replaces the placeholders that the rules, which may be the user's own, can use.
func fillInRules(rules string, task link.Assignment) string {
	return strings.NewReplacer(
		"{iteration_count}", strconv.Itoa(task.Iteration),
		"{last_action}", task.LastAction,
		"{remaining_count}", strconv.Itoa(task.Remaining),
	).Replace(strings.TrimSpace(rules))
}

// findSpecs names the project's specifications, which a prompt points the agent to.
func findSpecs(project folder.Dir) []string {
	var names []string
	for _, dir := range []string{"specs", checkout.RalphDir + "/specs"} {
		entries, _ := os.ReadDir(project.Path(dir))
		for _, entry := range entries {
			if path.Ext(entry.Name()) == ".md" {
				names = append(names, path.Join(dir, entry.Name()))
			}
		}
	}
	return names
}

// draftData is what draft.md, learn.md and config.md read.
type draftData struct {
	link.DraftRequest
	link.DraftKind
	turnFacts
	Attempt, Attempts int
	InitName          string
	Cause             string // why the attempt before this one failed
}

// draftPrompt asks an agent for the file that a brief describes.
func draftPrompt(brief link.DraftRequest, a attempt) promptFunc {
	data := draftData{
		DraftRequest: brief,
		DraftKind:    brief.Kind(),
		Attempt:      a.number,
		Attempts:     a.limit,
		InitName:     link.DraftInit,
	}
	if a.previous != nil {
		data.Cause = strings.TrimSpace(a.previous.Cause + "\n" + a.previous.objections)
	}
	t := draftTemplate
	if brief.Study != nil {
		t = learnTemplate
	} else if brief.Config != nil {
		t = configTemplate
	}
	return func(facts turnFacts) (string, error) {
		data.turnFacts = facts
		return render(t, data)
	}
}
