package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// A treeWriter writes values in the conventions of a JSON or YAML plan, which it learns from the plan's tasks.
type treeWriter struct {
	*tree
	samples     map[field]*node  // for each field, a member whose key and style are to be copied
	statusWords map[state]string // the file's own word for each state
	doneFlag    *node            // the done flag of some task, or nil
	status      *node            // the status of some task, or nil
	colon       string           // what separates a key from its value
	isCamelCase bool
}

func (t *tree) writer() *treeWriter {
	w := &treeWriter{tree: t, samples: map[field]*node{}, statusWords: map[state]string{}, colon: ": "}
	for _, task := range t.tasks {
		for _, m := range task.children {
			w.learnMember(m)
		}
		s := taskStateOf(task.node)
		if s.doneFlags != nil {
			w.doneFlag = s.doneFlags[0]
		}
		if s.status != nil {
			w.status = s.status
			w.learnStatusWord(s.status.text)
		}
	}
	// A word such as "passes": "partial" in a plan of flags is an exception, and not the plan's convention.
	if w.doneFlag != nil && w.status != nil && w.status.field == doneField {
		w.status = nil
	}
	if t.tag != nil { // Task Master knows no other word for it
		w.statusWords[stateBlocked] = "deferred"
	}
	if m := w.samples[textField]; m != nil && t.format == JSON {
		if colon := t.source[m.keySpan.end:m.start]; strings.Trim(colon, " \t") == ":" {
			w.colon = colon
		}
	}
	return w
}

// learnMember keeps, as the sample of each field, the last member with the preferred name that is not empty.
func (w *treeWriter) learnMember(m *node) {
	old := w.samples[m.field]
	hasValue := m.text != "" || m.children != nil
	if old == nil || m.nameOrder < old.nameOrder || m.nameOrder == old.nameOrder && hasValue {
		w.samples[m.field] = m
	}
	if m.field != 0 && m.key[0] >= 'a' && m.key != strings.ToLower(m.key) {
		w.isCamelCase = true
	}
}

// learnStatusWord keeps the most usual of the file's words for each state. Words such as "deferred" are read as
// blocked, but mean something else and so are never written.
func (w *treeWriter) learnStatusWord(word string) {
	t := statusWords[normalizeStatus(word)]
	if t.meaning == stateBlocked && t.order != 0 {
		return
	}
	if old := w.statusWords[t.meaning]; old == "" || t.order < statusWords[normalize(old)].order {
		w.statusWords[t.meaning] = word
	}
}

// formatStatus writes the file's own word for a state, or else a usual one.
func (w *treeWriter) formatStatus(s state, like *node) string {
	usual := map[state]string{stateTodo: "pending", stateDone: "done", stateBlocked: "blocked"}
	usual[stateSkipped] = "cancelled"
	if normalize(w.statusWords[stateTodo]) == "failing" || normalize(w.statusWords[stateDone]) == "passing" {
		usual[stateTodo] = "failing"
		usual[stateDone] = "passing"
	}
	return w.formatString(cmp.Or(w.statusWords[s], matchCase(like.text, usual[s])), like)
}

// formatMember writes a key and a value that is already formatted. The key is that of like, or defaultKey if like is
// nil.
func (w *treeWriter) formatMember(like *node, defaultKey, value string) string {
	key := defaultKey
	if first, second, ok := strings.Cut(key, "_"); ok && w.isCamelCase {
		key = first + matchCase("Aa", second)
	}
	if like != nil {
		key = like.key
	}
	if strings.TrimLeft(value, "\r\n") != value { // a YAML block, which starts on the next line
		return w.formatString(key, nil) + ":" + value
	}
	return w.formatString(key, nil) + w.colon + value
}

var errShared = problem.Usage("the task, or its field, is shared through a YAML anchor or alias, " +
	"so that writing it would change others").WithFix("write it out in its own place")

// A taskEdit collects the changes to one task.
type taskEdit struct {
	*treeWriter
	task  task
	state taskState

	splices []splice
	added   []string // new members, formatted
	err     error
}

func (t *tree) edit(index int, c stateChange) ([]byte, error) {
	task := t.tasks[index]
	if task.isInherited || task.isAlias {
		return nil, errShared
	}
	e := t.writer().begin(task)
	switch c.action {
	case markDone:
		e.markDone()
	case reopen:
		e.reopen()
	case block:
		e.block(c.reason)
	case unblock:
		e.unblock()
	case skip:
		e.skip()
	}
	if like := e.samples[iterationsField]; like != nil && c.iterations >= 0 {
		e.setOrAdd(like, "", e.formatScalar(strconv.Itoa(c.iterations), like))
	}
	return t.with(e.finish()), e.err
}

// begin starts an edit of a task.
func (w *treeWriter) begin(t task) *taskEdit {
	return &taskEdit{treeWriter: w, task: t, state: taskStateOf(t.node)}
}

// finish returns the splices of the edit.
func (e *taskEdit) finish() []splice { return append(e.splices, e.splicesForAdded()...) }

// moveSubtasks gives a state to each subtask whose present one is accepted by from.
func (e *taskEdit) moveSubtasks(from func(state) bool, to state) {
	for _, subtask := range e.task.subtasks() {
		if status := taskStateOf(subtask.node).status; from(stateOf(status.text)) && !status.isInherited {
			e.set(status, e.formatStatus(to, status))
		}
	}
}

func (e *taskEdit) skip() {
	switch {
	case e.state.status != nil && e.state.status.field == statusField:
		e.setStatus(stateSkipped)
	case e.state.skipFlags != nil:
		e.setFlags(e.state.skipFlags, true)
	default:
		e.setOrAdd(nil, "skipped", "true")
	}
}

func (e *taskEdit) markDone() {
	e.setFlags(e.state.doneFlags, true)
	e.setFlags(slices.Concat(e.state.skipFlags, e.state.blockFlags), false)
	e.setStatus(stateDone)
	e.moveSubtasks(state.isToDo, stateDone)
	if e.state.doneFlags == nil && e.state.status == nil {
		e.addDoneState()
	}
}

// addDoneState marks a task that has no state as done, in the way that the other tasks give theirs.
func (e *taskEdit) addDoneState() {
	like := e.doneFlag
	if e.status != nil {
		e.setOrAdd(e.status, "", e.formatStatus(stateDone, e.status))
		if like == nil || normalize(like.key) == normalize(e.status.key) {
			return
		}
	}
	if empty := e.samples[doneField]; like == nil && empty != nil && empty.text == "" {
		like = empty
	}
	e.setOrAdd(like, "passes", e.formatBool(true, like))
}

func (e *taskEdit) reopen() {
	if e.state.isDone() {
		e.moveSubtasks(func(s state) bool { return s == stateDone }, stateTodo)
	}
	e.setFlags(slices.Concat(e.state.doneFlags, e.state.skipFlags), false)
	if e.state.hasStatus(stateDone) || e.state.hasStatus(stateSkipped) {
		e.setStatus(stateTodo)
	}
}

func (e *taskEdit) block(reason string) {
	reasonMembers := e.state.reasons
	for _, m := range e.state.blockFlags {
		if m.isBool() {
			e.setFlags([]*node{m}, true)
		} else {
			reasonMembers = append(reasonMembers, m)
		}
	}
	if reasonMembers != nil {
		e.set(reasonMembers[0], e.formatString(reason, reasonMembers[0]))
	} else {
		like := e.samples[reasonField]
		if like != nil && normalize(like.key) == "blockedby" { // a reason of one word would be read as an id there
			like = nil
		}
		e.setOrAdd(like, "blocked_reason", e.formatString(reason, like))
	}
	e.setStatus(stateBlocked)
}

func (e *taskEdit) unblock() {
	e.setFlags(slices.Concat(e.state.blockFlags, e.state.reasons), false)
	if !e.state.hasStatus(stateBlocked) {
		return
	}
	if e.state.isDone() {
		e.setStatus(stateDone)
	} else {
		e.setStatus(stateTodo)
	}
}

// set replaces the value of a member.
func (e *taskEdit) set(m *node, value string) {
	switch {
	case m.isInherited: // a key of the task's own overrides a merged one
		e.added = append(e.added, e.formatMember(m, "", value))
	case m.isAnchor:
		e.err = errShared
	case m.start == m.end && !strings.HasSuffix(e.source[:m.start], " "): // as in "done:"
		e.splices = append(e.splices, insert(m.start, " "+value))
	default:
		e.splices = append(e.splices, splice{m.span, value})
	}
}

// setTime gives a member that holds a time the present one, in the same layout. m may be nil.
func (e *taskEdit) setTime(m *node, now time.Time) {
	if written, ok := timeLike(m.textOrEmpty(), now); ok {
		e.set(m, e.quoteOf(m)+written+e.quoteOf(m))
	}
}

// setFlags gives each flag the value. To be false, a flag that holds a reason becomes null.
func (e *taskEdit) setFlags(flags []*node, value bool) {
	for _, m := range flags {
		switch {
		case isSet(m) == value:
		case m.isBool() || value:
			e.set(m, e.formatBool(value, m))
		default:
			e.set(m, "null")
		}
	}
}

// setStatus changes the task's status word, if it has one.
func (e *taskEdit) setStatus(to state) {
	status := e.state.status
	switch {
	case status == nil || e.state.hasStatus(to):
	case status.field == doneField && e.doneFlag != nil:
		e.set(status, e.formatBool(to == stateDone, e.doneFlag))
	default:
		e.set(status, e.formatStatus(to, status))
	}
}

// setOrAdd sets the task's member with the key of like, or with defaultKey if like is nil. It adds one if necessary.
func (e *taskEdit) setOrAdd(like *node, defaultKey, value string) {
	name := normalize(defaultKey)
	if like != nil {
		name = normalize(like.key)
	}
	for _, m := range slices.Backward(e.task.children) {
		if normalize(m.key) == name && !m.isPrivate() {
			e.set(m, value)
			return
		}
	}
	e.added = append(e.added, e.formatMember(like, defaultKey, value))
}

// splicesForAdded writes the new members into the task.
func (e *taskEdit) splicesForAdded() []splice {
	switch {
	case e.added == nil:
		return nil
	case e.task.kind == stringKind: // a task that is a plain string has to become an object
		title := e.formatMember(nil, "description", quote(e.task.text))
		return []splice{{e.task.span, inlineObject.join(append([]string{title}, e.added...))}}
	case len(e.task.ownChildren()) == 0:
		return []splice{{e.task.span, inlineObject.join(e.added)}}
	default:
		return e.appendEntries(e.task.node, e.added)
	}
}
