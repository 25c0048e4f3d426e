package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// An item is a task in a checklist: a checkbox and the lines that belong to it.
type item struct {
	checkbox
	title        title
	source       string
	line         span // its first line, without the indentation
	end          int  // the end of its last line
	indent       int
	headingLevel int // 0 for a list item
	section      *section
	// group is the box that only heads this one and others, as "2." does "2.1". It is nil for most.
	group              *item
	subtasks           []*item
	hasUntickedSubtask bool // of those that are required

	descriptionLines []string
	steps            [][]string // the lines of each step
	continued        *[]string  // the description or the step that the next line would continue, if any
	details          []string
	attributes       Feature    // what lines such as "Priority: high" give
	reasonLines      []span     // the lines such as "Blocked: no key", each with the line ending before it
	stepBoxes        []checkbox // those of its steps that are neither optional nor struck out
}

func (it *item) id() string { return cmp.Or(it.label, it.title.id) }

// extent is all of the task's lines.
func (it *item) extent() span { return span{it.line.start, it.end} }

func (it *item) hasOpenStep() bool {
	return slices.ContainsFunc(it.stepBoxes, func(box checkbox) bool { return box.state.isToDo() })
}

func (it *item) isHeading() bool { return it.headingLevel > 0 }

// addStep adds a list item that is inside the task. s is its text after the bullet.
func (it *item) addStep(s string, box checkbox, isCheckbox bool, line span) {
	it.end = lineEnd(it.source, line.end)
	if !isCheckbox && it.addAttribute(s, line) {
		return
	}
	isStruck := box.strike != nil || strings.ContainsAny(s, "~(") && readTitle(box.text, 0).skipMarks != nil
	if isCheckbox && !isStruck && !box.isOptional && !box.isFirstWord() {
		it.stepBoxes = append(it.stepBoxes, box)
	}
	if isCheckbox && !box.isWord && box.label == "" { // a step such as "[Error] is shown" keeps its first word
		s = box.text
	}
	it.steps = append(it.steps, []string{s})
	it.continued = &it.steps[len(it.steps)-1]
}

// addLine adds a line that is inside the task and is not a list item.
func (it *item) addLine(s string, line span) {
	if strings.Trim(s, "-*_") == "" { // a horizontal rule
		it.continued = nil
		return
	}
	it.end = lineEnd(it.source, line.end)
	quoted, isQuote := strings.CutPrefix(s, ">")
	if !isQuote && it.addAttribute(s, line) {
		return
	}
	followsDescription := it.continued == &it.descriptionLines
	switch {
	case isQuote || it.continued == nil || followsDescription && it.isHeading():
		it.addDetail(strings.TrimPrefix(quoted, " "))
	case followsDescription:
		it.descriptionLines = append(it.descriptionLines, visibleText(s))
	default:
		*it.continued = append(*it.continued, s)
	}
}

func (it *item) addDetail(line string) {
	it.details = append(it.details, line)
	it.continued = nil
}

// attribute captures the name and the value in a line such as "**Priority:** high".
var attribute = lazy.Regexp(`^[*_]*([A-Z][A-Za-z ]{1,20})[*_]*:[*_]* +(.+)$`)

// addAttribute reads a line such as "Priority: high", and reports whether it is one. It requires a capital and a known
// value, since a line such as "type: string" is more likely a step.
func (it *item) addAttribute(s string, line span) bool {
	match := attribute.FindStringSubmatch(s)
	if match == nil {
		return false
	}
	key := match[1]
	name := fieldNames[normalize(key)].meaning
	value := visibleText(match[2])
	lower := strings.ToLower(value)
	model := modelName(strings.Trim(value, "`"))
	switch {
	case name == priorityField && rank(lower) != noRank:
		it.attributes.Priority = lower
	case name == typeField && isKnownType(lower):
		it.attributes.Type = lower
	case normalize(key) == "agentmodel" && model != "": // a plain "Model:" is often the product's own
		it.attributes.Model = model
	case name == criteriaField && value != "":
		it.attributes.Criteria = append(it.attributes.Criteria, value)
	case name == dependsField && strings.HasPrefix(key, "Dep"), normalize(key) == "blockedby":
		it.attributes.DependsOn = append(it.attributes.DependsOn, splitIDs(oneLine(text.ToUTF8(match[2])))...)
	case (name == blockedField || name == reasonField) && !meansNone(value):
		it.attributes.BlockedReason = value
		before := it.source[:lineStart(it.source, line.start)]
		before = strings.TrimSuffix(strings.TrimSuffix(before, "\n"), "\r")
		it.reasonLines = append(it.reasonLines, span{len(before), it.end})
	default:
		return false
	}
	it.continued = nil
	return true
}

// description returns the text after the checkbox, or the first step if there is no such text.
func (it *item) description() string {
	description := oneLine(strings.Join(it.descriptionLines, " "))
	if description == "" && it.steps != nil {
		return visibleText(it.steps[0][0])
	}
	return description
}

// saysNone matches a box that stands in an empty list, such as "None so far".
var saysNone = lazy.Regexp(`(?i)^[\W_]*(none|n/a|nothing)( (currently|yet|known|so far|identified|remaining|` +
	`left|here|open|for now|right now|at (present|this time|the moment)))*[\W_]*(\(.*\)|[—–-] .*)?$`)

// isBlank reports whether the item is an empty checkbox, left for someone to fill in, or one that says "None".
func (it *item) isBlank() bool {
	return len(it.steps) == 0 && (it.description() == "" || it.id() == "" && saysNone.MatchString(it.description()))
}

// ownFeature reads the item without regard to its group.
func (it *item) ownFeature() Feature {
	f := it.attributes
	f.ID = it.id()
	f.Description = it.description()
	f.Details = strings.TrimSpace(unescape(text.ToUTF8(strings.Join(it.details, "\n"))))
	f.Priority = cmp.Or(f.Priority, it.title.priority, it.section.priority)
	if it.isOptional {
		f.Priority = "optional"
	}
	f.Phase = it.section.phase
	f.DependsOn = slices.Concat(it.title.dependsOn, f.DependsOn)
	for _, step := range it.steps {
		if s := visibleText(strings.Join(step, " ")); s != "" {
			f.Steps = append(f.Steps, s)
		}
	}
	f.Done = it.state == stateDone
	f.Skipped = it.state == stateSkipped || it.strike != nil || it.title.skipMarks != nil
	f.BlockedReason = cmp.Or(it.title.blockedReason, f.BlockedReason)
	if it.state == stateBlocked {
		f.BlockedReason = cmp.Or(f.BlockedReason, noReason)
	}
	return f
}
