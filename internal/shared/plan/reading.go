package plan

import (
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A Unit says what in a Markdown plan is one feature.
type Unit string

// The units. The zero value is UnitAuto too.
const (
	// UnitAuto takes task headings where there are any, and boxes elsewhere.
	UnitAuto Unit = "auto"
	// UnitHeadings takes every heading that has boxes of its own, and makes those its steps.
	UnitHeadings Unit = "headings"
	// UnitBoxes takes every outermost box.
	UnitBoxes Unit = "boxes"
)

// A Reading is all that decides how a plan is read, apart from its own content. A command keeps one Reading from its
// start to its end, so that an id means the same task throughout.
type Reading struct {
	Unit Unit `json:"unit,omitempty"`
	// Tag is the list that is in use in a file of Task Master's.
	Tag string `json:"tag,omitempty"`
	// Statuses are the columns of a Backlog.md board, in their order.
	Statuses []string `json:"statuses,omitempty"`
	// Closed are the ids of the tasks that Backlog.md has moved out of its folder of tasks.
	Closed []string `json:"closed,omitempty"`
}

// A Place is where a plan lies. It gives access to the files around it.
type Place struct {
	Root folder.Dir
	Name string // of the plan, relative to Root
}

// Reading returns the way to read the plan, with what its tool keeps in the files around it.
func (at Place) Reading(unit Unit) Reading {
	r := Reading{Unit: unit, Tag: at.currentTag()}
	r.Statuses, r.Closed = at.board()
	return r
}

// beside returns the name of a path that is relative to the folder in which the plan lies.
func (at Place) beside(name string) string { return path.Join(path.Dir(at.Name), name) }

// text returns a file's content, or "" if it cannot be read.
func (at Place) text(name string) string {
	file, _ := at.Root.Read(name)
	content, _ := text.Decode(file.Data)
	return text.ToUTF8(content)
}

// settings returns the top of a JSON or YAML file. It has no members if the file cannot be read.
func (at Place) settings(name string) *node {
	format, _ := FormatOf(name)
	root, err := parseTree(at.text(name), format)
	if err != nil {
		return &node{}
	}
	return root
}

// companionNames are the documents that planning tools write beside a list of tasks.
var companionNames = []string{
	"spec.md", "plan.md", "design.md", "requirements.md", "proposal.md", "bugfix.md",
	"research.md", "data-model.md", "quickstart.md",
}

// companions names the documents beside the plan that belong to it.
func (at Place) companions() (names []string) {
	own := path.Base(at.Name)
	topic := strings.TrimSuffix(own, path.Ext(own))
	for _, suffix := range []string{"-plan", "-implementation", "-impl"} {
		topic = strings.TrimSuffix(topic, suffix)
	}
	isOfOneChange := strings.EqualFold(own, "tasks.md") && path.Dir(at.Name) != "."
	for _, entry := range slices.Sorted(slices.Values(at.Root.Entries(at.beside(".")))) {
		switch {
		case entry == own:
		case slices.Contains(companionNames, strings.ToLower(entry)), entry == topic+"-design.md":
			names = append(names, at.beside(entry))
		case isOfOneChange && (entry == "contracts" || entry == "specs"):
			names = append(names, slices.Sorted(slices.Values(at.Root.Names(at.beside(entry))))...)
		}
	}
	if design := at.beside("../specs/" + topic + "-design.md"); at.text(design) != "" {
		names = append(names, design)
	}
	return names
}
