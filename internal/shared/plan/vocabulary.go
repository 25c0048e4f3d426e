package plan

import (
	"cmp"
	"strings"
	"unicode"
)

// normalize makes "Depends on", depends_on and dependsOn equal, by keeping only letters and digits in lower case. The
// tables below hold words in that form. A word with neither, such as a tick, is only trimmed.
func normalize(word string) string {
	letters := strings.Map(func(r rune) rune {
		if r >= '０' && r <= 'ｚ' { // full-width forms, as typed with an East Asian keyboard
			r -= '０' - '0'
		}
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, word)
	return cmp.Or(letters, strings.Trim(word, " \t\u00a0\ufe0f"))
}

// A term is what a known word means, and its index among the words with that meaning.
type term[T any] struct {
	meaning T
	order   int
}

// indexWords turns a table of meanings, each with its words separated by spaces, into a lookup by word.
func indexWords[T comparable](table map[T]string) map[string]term[T] {
	byWord := map[string]term[T]{}
	for meaning, words := range table {
		for order, word := range strings.Fields(words) {
			byWord[word] = term[T]{meaning, order}
		}
	}
	return byWord
}

// A field is a property of a task, whichever name a file gives it.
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
	modelField
	phaseField
	parallelField
	aloneField
	optionalField
	iterationsField
	doneField
	weakDoneField // counts only where nothing else gives the state
	statusField
	skippedField
	blockedField
	reasonField
)

// fieldNames holds the keys that give each field. If a task has several, the one listed first is preferred.
var fieldNames = indexWords(map[field]string{
	idField: "id taskid storyid featureid ticketid issueid testid key number slug",
	textField: `title name subject task description desc summary story userstory feature requirement text content
		goal objective label test scenario step action criterion prompt uservisiblebehavior behavior details body`,
	typeField:     "type kind issuetype",
	categoryField: "category area component",
	priorityField: "priority prio importance moscow",
	stepsField: `steps subtasks stepstoverify verificationsteps teststeps testingsteps validationsteps
		implementationsteps tasks checklist`,
	criteriaField: `acceptancecriteria criteria acceptance ac successcriteria acceptancetests definitionofdone donewhen
		verification verify validation teststrategy`,
	manualField:     "manualchecks manualverification",
	testsField:      "testfiles unittests e2etests",
	dependsField:    "dependson dependencies deps depends blockedby requires prerequisites needs after",
	allowField:      "allowchanges",
	regressionField: "regressiontest",
	issueField:      "linearissue linear issue ticket",
	modelField:      "model agentmodel",
	phaseField:      "phase wave",
	parallelField:   "parallelgroup",
	aloneField:      "alone",
	optionalField:   "optional isoptional",
	iterationsField: "iterationstaken",
	doneField:       "passes passed pass passing done isdone completed complete iscompleted iscomplete finished",
	weakDoneField:   "implemented tested verified checked resolved fixed",
	statusField:     "status state",
	skippedField:    "skipped skip isskipped cancelled canceled wontdo wontfix",
	blockedField:    "blocked isblocked",
	reasonField:     "blockedreason blockreason blockerreason blockingreason blocker",
})

// A state is what a status word or a checkbox says about a task.
type state uint8

const (
	stateUnknown state = iota // counts as open, with a warning
	stateTodo
	stateStarted
	stateDone
	stateBlocked
	stateSkipped
)

func (s state) isToDo() bool { return s == stateTodo || s == stateStarted }

// isSetAside reports whether a task in this state is not to be built for now, though it is not done.
func (s state) isSetAside() bool { return s == stateBlocked || s == stateSkipped }

var statusWords = indexWords(map[state]string{
	stateTodo: `pending todo open notstarted new backlog ready planned queued failing incomplete notdone unstarted
		notimplemented untested draft proposed readyfordev drafted ⬜ ☐ 未开始 待办`,
	stateStarted: `inprogress wip doing active started running ongoing partial partiallydone partiallycomplete review
		inreview needsreview readyforreview readyforqa qa testing failed fail error retry reopened
		contexted hooked 🚧 🔄 ⏳ ❌ 进行中`,
	stateDone: `done complete completed passing passed passes pass finished closed resolved fixed implemented verified
		shipped merged released delivered success succeeded ✅ ✓ ✔ ☑ 完成 已完成`,
	stateBlocked: "blocked stuck onhold hold paused deferred postponed needshuman needsinput ⛔ 🚫 阻塞",
	stateSkipped: `skipped skip cancelled canceled wontdo wontfix wontimplement dropped abandoned obsolete superseded
		deprecated duplicate removed descoped outofscope notapplicable notplanned`,
})

// normalizeStatus is like normalize, but keeps "done?" and "!done" from being read as done.
func normalizeStatus(word string) string {
	if strings.ContainsAny(word, "?!？！") {
		return strings.TrimSpace(word)
	}
	return normalize(word)
}

func stateOf(word string) state { return statusWords[normalizeStatus(word)].meaning }

// IsDoneStatus reports whether a status word means that its task is done.
func IsDoneStatus(status string) bool { return stateOf(status) == stateDone }

// A boolWord is a way of writing true or false.
type boolWord struct {
	value    bool
	opposite string // the other value in the same style
}

var boolWords = map[string]boolWord{
	"true": {true, "false"}, "false": {false, "true"},
	"yes": {true, "no"}, "no": {false, "yes"},
	"y": {true, "n"}, "n": {false, "y"},
	"1": {true, "0"}, "0": {false, "1"},
}

// meansNone reports whether s is one of the ways in which people leave a reason or a dependency blank.
func meansNone(s string) bool {
	switch normalize(s) {
	case "", "-", "—", "none", "null", "na", "no", "false", "nothing":
		return true
	}
	return false
}

// noReason is the reason of a task that is blocked in a file that does not say why.
const noReason = "the plan gives no reason"

// A listRole is what the name of a list says about its items.
type listRole uint8

const (
	roleUnknown listRole = iota
	roleTasks
	roleWork   // tasks, unless the file has a better list
	roleGroups // each holds tasks
	roleParts  // tasks if the list is in a group, but steps if it is in a task
	roleOther  // never tasks, even if they look like tasks
)

var listRoles = indexWords(map[listRole]string{
	roleTasks: "features userstories stories tasks featurelist tasklist",
	roleWork: `items workitems backlog todos todo issues tickets requirements functionalrequirements bugs fixes
		plan prd tests testcases checklist`,
	roleGroups: "phases epics milestones sprints stages groups categories sections modules waves iterations",
	roleParts:  "subtasks steps chunks",
	roleOther: `gates qualitygates commands verification checks risks personas examples example templates
		template schema definitions fielddefinitions history changelog log sessions decisions questions openquestions
		dependencies nongoals outofscope metadata meta acceptancecriteria`,
})
