package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// An item is a box that is a task, with the lines that belong to it.
type item struct {
	box
	title  title
	source string
	line   span // its first, without the indent
	end    int  // of its last line
	indent int
	level  int // if it is a heading
	section

	words       []string   // of the description
	steps       [][]string // each with its wrapped lines
	wrapped     *[]string  // what the next line would continue
	details     []string
	said        Feature // by lines such as "Priority: high"
	reasonLines []span
	hasOpenStep bool
}

func (it *item) addStep(s string, b box, isBox bool, line span) {
	it.end = lineEnd(it.source, line.end)
	if !isBox && it.addAttribute(s, line) {
		return
	}
	isStruck := b.strike != nil || strings.Contains(s, "~~") && readTitle(b.text, 0).tildes != nil
	it.hasOpenStep = it.hasOpenStep || b.state.isToDo() && !isStruck && !strings.Contains(s, "]*")
	if isBox && !b.isWord && b.label == "" { // "[Error] is shown" needs its word
		s = b.text
	}
	it.steps = append(it.steps, []string{s})
	it.wrapped = &it.steps[len(it.steps)-1]
}

func (it *item) addLine(s string, line span) {
	if strings.Trim(s, "-*_") == "" { // a rule
		it.wrapped = nil
		return
	}
	it.end = lineEnd(it.source, line.end)
	quoted, isQuote := strings.CutPrefix(s, ">")
	switch {
	case !isQuote && it.addAttribute(s, line):
	case isQuote || it.wrapped == nil || it.level > 0 && it.wrapped == &it.words:
		it.wrapped, it.details = nil, append(it.details, strings.TrimPrefix(quoted, " "))
	case it.wrapped == &it.words:
		it.words = append(it.words, stepText(s))
	default:
		*it.wrapped = append(*it.wrapped, s)
	}
}

var (
	attribute = lazy.Regexp(`^[*_]*([A-Z][A-Za-z ]{1,20})[*_]*:[*_]* +(.+)$`)
	kitTypes  = []string{"feature", "bug", "refactor", "test", "spike"}
)

// addAttribute wants a capital and a known value, since "type: string" is more
// likely a step.
func (it *item) addAttribute(s string, line span) bool {
	match := attribute.FindStringSubmatch(s)
	if match == nil {
		return false
	}
	value := stepText(match[2])
	switch name, word := fieldNames[fold(match[1])].meaning, strings.ToLower(value); {
	case name == priorityField && rank(word) != noRank:
		it.said.Priority = word
	case name == typeField && slices.Contains(kitTypes, word):
		it.said.Type = word
	case name == criteriaField && value != "":
		it.said.Criteria = append(it.said.Criteria, value)
	case name == dependsField && strings.HasPrefix(match[1], "Dep"), fold(match[1]) == "blockedby":
		it.said.DependsOn = append(it.said.DependsOn, splitIDs(oneLine(text.Mend(match[2])))...)
	case (name == blockedField || name == reasonField) && !isNothing(value):
		it.said.BlockedReason = value
		before := strings.TrimSuffix(it.source[:lineStart(it.source, line.start)], "\n")
		it.reasonLines = append(it.reasonLines, span{len(strings.TrimSuffix(before, "\r")), it.end})
	default:
		return false
	}
	it.wrapped = nil
	return true
}

func stepText(s string) string { return plainText(hideComments(s, func(string) {})) }

func (it *item) description() string {
	if description := oneLine(strings.Join(it.words, " ")); description != "" || it.steps == nil {
		return description
	}
	return stepText(it.steps[0][0])
}

// isBlank is true of a box that is left for someone to fill in.
func (it *item) isBlank() bool { return len(it.steps) == 0 && it.description() == "" }

func (it *item) feature() Feature {
	f := it.said
	f.ID, f.Description = cmp.Or(it.label, it.title.id), it.description()
	f.Details = strings.TrimSpace(unescape(text.Mend(strings.Join(it.details, "\n"))))
	f.Priority = cmp.Or(f.Priority, it.title.priority, it.priority)
	f.DependsOn = slices.Concat(it.title.dependsOn, f.DependsOn)
	for _, step := range it.steps {
		if s := stepText(strings.Join(step, " ")); s != "" {
			f.Steps = append(f.Steps, s)
		}
	}
	f.Done, f.Skipped = it.state == done, it.state == skipped || it.strike != nil || it.title.tildes != nil
	if f.BlockedReason = cmp.Or(it.title.reason, f.BlockedReason); it.state == blocked {
		f.BlockedReason = cmp.Or(f.BlockedReason, noReason)
	}
	return f
}
