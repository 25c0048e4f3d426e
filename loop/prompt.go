package loop

import (
	"cmp"
	_ "embed"
	"os"
	"path"
	"strconv"
	"strings"
	"text/template"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/link"
	"github.com/ralph-box/ralph-box/internal/text"
)

// failureBudget bounds the gates' output in a prompt.
const failureBudget = 7 << 10

var (
	//go:embed prompt.md
	promptText string
	//go:embed rules.md
	builtInRules string

	promptTemplate = template.Must(template.New("prompt").Funcs(template.FuncMap{
		"quote": func(s string) string { return text.Indent(s, "    ") },
		"list":  text.List,
	}).Parse(promptText))
)

type promptData struct {
	link.Task
	Attempt, Attempts      int
	Sealed                 bool
	PlanName, ProgressName string
	Gates                  []link.Gate
	Specs                  []string
	Rules                  string
	Cause                  string // why the attempt before this one failed
	Failures               string
}

func (it *iteration) prompt(previous *setback) (string, error) {
	data := promptData{
		Task: it.task, Attempt: it.attempt, Attempts: it.FixAttempts + 1, Sealed: it.Sealed,
		PlanName: it.PlanName, ProgressName: it.ProgressName, Gates: it.checks, Specs: specs(folder.Dir(it.Dir)),
		Rules: strings.NewReplacer(
			"{iteration_count}", strconv.Itoa(it.task.Iteration),
			"{last_action}", it.task.LastAction,
			"{remaining_count}", strconv.Itoa(it.task.Remaining),
		).Replace(strings.TrimSpace(cmp.Or(it.PromptRules, builtInRules))),
	}
	if previous != nil {
		data.Cause, data.Failures = previous.Cause, event.DescribeFailures(previous.Failed, failureBudget)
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
