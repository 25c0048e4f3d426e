package loop

import (
	"cmp"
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
)

// With its own words, a prompt's section on what failed stays under 8,000 bytes.
const (
	causeBudget   = 600
	failureBudget = 7000
)

var (
	//go:embed prompt.md
	promptText string
	//go:embed rules.md
	builtInRules string

	promptFuncs = template.FuncMap{
		"quote": func(s string) string { return text.Indent(s, "    ") },
		"list":  text.List,
	}
	promptTemplate = template.Must(template.New("prompt").Funcs(promptFuncs).Parse(promptText))
)

type promptData struct {
	link.Task
	Mark, Handoff          string
	HasMemory              bool
	Attempt, Attempts      int
	Sealed                 bool
	PlanName, ProgressName string
	Gates                  []gate.Gate
	RequireTests           bool
	Specs                  []string
	Rules                  string
	Cause                  string // why the attempt before this one failed
	Failures               string
	Undone                 string
	AllowPaths             []string
	Notes                  []string // from the user
	Resumed                bool     // an agent was cut off in this attempt
}

func (it *iteration) prompt(previous *setback, notes []string, resumed bool) (string, error) {
	if it.Job == link.JobInit {
		return it.draftPrompt(previous, resumed)
	}
	data := promptData{
		Task: it.task, Attempt: it.attempt, Attempts: it.attempts, Sealed: it.Sealed, RequireTests: it.Checks.RequireTests,
		PlanName: it.PlanName, ProgressName: it.ProgressName, Gates: it.judge.Project().Gates, Specs: specs(folder.Dir(it.Dir)),
		Undone: text.Line(text.List(it.undone), causeBudget), AllowPaths: it.Protected.Allowed, Notes: notes, Resumed: resumed,
		Mark: link.PromptMark, Handoff: it.handoff, HasMemory: it.memoryURL != "" && it.agentName != link.AgentManual,
		Rules: strings.NewReplacer(
			"{iteration_count}", strconv.Itoa(it.task.Iteration),
			"{last_action}", it.task.LastAction,
			"{remaining_count}", strconv.Itoa(it.task.Remaining),
		).Replace(strings.TrimSpace(cmp.Or(it.PromptRules, builtInRules))),
	}
	if previous != nil {
		data.Cause, data.Failures = text.Line(previous.Cause, causeBudget), previous.Failed.Describe(failureBudget)
	} else if it.task.Repair != nil {
		data.Failures = it.task.Repair.Failed.Describe(failureBudget)
	}
	var prompt strings.Builder
	err := promptTemplate.Execute(&prompt, data)
	return prompt.String(), err
}

func specs(project folder.Dir) []string {
	var names []string
	for _, dir := range []string{"specs", ralphDir + "/specs"} {
		entries, _ := os.ReadDir(project.Path(dir))
		for _, entry := range entries {
			if path.Ext(entry.Name()) == ".md" {
				names = append(names, path.Join(dir, entry.Name()))
			}
		}
	}
	return names
}
