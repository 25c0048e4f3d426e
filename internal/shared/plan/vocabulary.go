package plan

import (
	"cmp"
	"strings"
	"unicode"
)

// fold makes "Depends on", depends_on and dependsOn alike. The tables below
// hold folded words. A word without letters, such as a tick, is left as it is.
func fold(word string) string {
	return cmp.Or(strings.Map(func(r rune) rune {
		if r >= '０' && r <= 'ｚ' { // as typed with an East Asian keyboard
			r -= '０' - '0'
		}
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, word), strings.Trim(word, " \t\u00a0\ufe0f"))
}

// A term is a word's meaning, and its place among the words that share it.
type term[T any] struct {
	meaning T
	place   int
}

func terms[T comparable](table map[T]string) map[string]term[T] {
	all := map[string]term[T]{}
	for meaning, words := range table {
		for place, word := range strings.Fields(words) {
			all[word] = term[T]{meaning, place}
		}
	}
	return all
}

// A field is something that a task can say.
type field uint8

const (
	idField field = iota + 1
	textField
	typeField
	categoryField
	priorityField
	stepsField
	criteriaField
	manualField
	testsField
	dependsField
	allowField
	regressionField
	issueField
	iterationsField
	doneField
	weakDoneField // counts only where nothing else gives the state
	statusField
	skippedField
	blockedField
	reasonField
)

// Of several names for a field, the earlier is preferred.
var fieldNames = terms(map[field]string{
	idField: "id taskid storyid featureid ticketid issueid testid key number slug",
	textField: `title name subject task description desc summary story userstory feature requirement text content
		goal objective label test scenario step action criterion prompt uservisiblebehavior behavior details body`,
	typeField:     "type kind issuetype",
	categoryField: "category area component",
	priorityField: "priority prio importance moscow",
	stepsField: `steps subtasks stepstoverify verificationsteps teststeps testingsteps validationsteps implementationsteps
		tasks checklist`,
	criteriaField: `acceptancecriteria criteria acceptance ac successcriteria acceptancetests definitionofdone donewhen
		verification verify validation teststrategy`,
	manualField:     "manualchecks manualverification",
	testsField:      "testfiles unittests e2etests",
	dependsField:    "dependson dependencies deps depends blockedby requires prerequisites needs after",
	allowField:      "allowchanges",
	regressionField: "regressiontest",
	issueField:      "linearissue linear issue ticket",
	iterationsField: "iterationstaken",
	doneField:       "passes passed pass passing done isdone completed complete iscompleted iscomplete finished",
	weakDoneField:   "implemented tested verified checked resolved fixed",
	statusField:     "status state",
	skippedField:    "skipped skip isskipped cancelled canceled wontdo wontfix",
	blockedField:    "blocked isblocked",
	reasonField:     "blockedreason blockreason blockerreason blockingreason blocker",
})

// A state is what a status word or a box says of a task.
type state uint8

const (
	unknown state = iota // open, with a warning
	todo
	started
	done
	blocked
	skipped
)

func (s state) isToDo() bool { return s == todo || s == started }

var statusWords = terms(map[state]string{
	todo: `pending todo open notstarted new backlog ready planned queued failing incomplete notdone unstarted
		notimplemented untested draft proposed ⬜ ☐ 未开始 待办`,
	started: `inprogress wip doing active started running ongoing partial partiallydone partiallycomplete review inreview
		needsreview readyforreview readyforqa qa testing failed fail error retry reopened 🚧 🔄 ⏳ ❌ 进行中`,
	done: `done complete completed passing passed passes pass finished closed resolved fixed implemented verified
		shipped merged released delivered success succeeded ✅ ✓ ✔ ☑ 完成 已完成`,
	blocked: "blocked stuck onhold hold paused deferred postponed needshuman needsinput ⛔ 🚫 阻塞",
	skipped: `skipped skip cancelled canceled wontdo wontfix wontimplement dropped abandoned obsolete superseded
		deprecated duplicate removed descoped outofscope notapplicable notplanned`,
})

// foldStatus keeps the signs that make "done?" and "!done" other than done.
func foldStatus(word string) string {
	if strings.ContainsAny(word, "?!？！") {
		return strings.TrimSpace(word)
	}
	return fold(word)
}

func stateOf(word string) state { return statusWords[foldStatus(word)].meaning }

// SaysDone reports whether a status word means that its task is done.
func SaysDone(status string) bool { return stateOf(status) == done }

var (
	truths     = map[bool]string{true: "true yes y 1", false: "false no n 0"}
	truthWords = terms(truths)
)

// isNothing knows the ways of leaving a reason or a dependency blank.
func isNothing(s string) bool {
	switch fold(s) {
	case "", "-", "—", "none", "null", "na", "no", "false", "nothing":
		return true
	}
	return false
}

// noReason stands in where a task is blocked and the file does not say why.
const noReason = "the plan gives no reason"

// A listName is what the name of a list says of its items.
type listName uint8

const (
	unnamed listName = iota
	ofTasks
	ofWork   // tasks, unless the file has a better list
	ofGroups // each holds tasks
	ofParts  // tasks in a group, but steps in a task
	ofOther  // never tasks, however much they look it
)

var listNames = terms(map[listName]string{
	ofTasks: "features userstories stories tasks featurelist tasklist",
	ofWork: `items workitems backlog todos todo issues tickets requirements functionalrequirements bugs fixes
		plan prd tests testcases checklist`,
	ofGroups: "phases epics milestones sprints stages groups categories sections modules waves iterations",
	ofParts:  "subtasks steps chunks",
	ofOther: `gates qualitygates commands verification checks risks personas examples example templates template schema
		definitions fielddefinitions history changelog log sessions decisions questions openquestions dependencies
		nongoals outofscope metadata meta acceptancecriteria`,
})
