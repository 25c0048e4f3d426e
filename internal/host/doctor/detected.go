package doctor

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

func (d *doctor) checkGates() (string, error) {
	if ending := d.source.NoTestGate(); ending != nil {
		if d.hasNoWork {
			return "", warning(ending.Message, ending.Fix)
		}
		return "", ending
	}
	gates := d.source.Detect().Gates
	if len(gates) == 0 {
		return "", warning("none is detected or set, so nothing checks the work until an agent adds tests",
			gate.HowToName)
	}
	var each []string
	for _, g := range gates {
		from := cmp.Or(g.From, d.cmd.Config.Origin("gates"))
		each = append(each, fmt.Sprintf("%s: %s  (%s)", g.Name, text.Line(g.ShellCommand(), 200), from))
	}
	files := worktree.TreeOnDisk(d.cmd.Repo.Dir, d.source.Survey.Tracked)
	if untested := toolchains.UntestedLanguages(files, gates); untested != nil {
		each = append(each, "no test gate covers "+strings.Join(untested, "; "))
		return "", warning(strings.Join(each, "\n"), gate.HowToName)
	}
	return strings.Join(each, "\n"), nil
}

func (d *doctor) checkWorkflow() (string, error) {
	workflow := d.cmd.Config.Workflow
	taken, left := workflow.Parts()
	detail := workflow.File + " gives " + cmp.Or(strings.Join(taken, "; "), "no variable, package or service")
	switch {
	case !d.cmd.Config.UseWorkflow:
		return "", skipped("use_workflow is false")
	case workflow.File == "":
		return "", skipped("none runs the tests on Linux")
	case left != nil:
		return "", warning(detail+"\nleft out: "+strings.Join(left, "; "),
			"if the tests need them, run `ralph-box trust`")
	default:
		return detail, nil
	}
}

func (d *doctor) checkToolchains() (string, error) {
	switch {
	case !d.cmd.IsSealed():
		return "", errNoEngine
	case d.cmd.Config.Image.Ref != "":
		return "", skipped("the image is your own")
	}
	var each []string
	for _, choice := range d.source.Recipe().Needs(nil).Choices {
		each = append(each, choice.String())
	}
	return cmp.Or(strings.Join(each, "\n"), "the project needs none but the C compiler"), nil
}
