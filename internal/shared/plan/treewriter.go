package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// A treeWriter writes in the conventions of a JSON or YAML plan.
type treeWriter struct {
	*tree
	samples map[field]*node // a member of some task, for its name and its style
	words   map[state]string
	flagged *node // a done flag
	status  *node
	colon   string
	isCamel bool
}

func (t *tree) writer() *treeWriter {
	w := &treeWriter{tree: t, samples: map[field]*node{}, words: map[state]string{}, colon: ": "}
	for _, task := range t.tasks {
		for _, m := range task.children {
			if old := w.samples[m.field]; old == nil || m.place < old.place || m.place == old.place && (m.text != "" || m.children != nil) {
				w.samples[m.field] = m
			}
			w.isCamel = w.isCamel || m.field != 0 && m.key[0] >= 'a' && m.key != strings.ToLower(m.key)
		}
		s := standingOf(task.node)
		if s.flags != nil {
			w.flagged = s.flags[0]
		}
		if s.status != nil {
			w.status = s.status
			w.learn(s.status.text)
		}
	}
	if w.flagged != nil && w.status != nil && w.status.field == doneField { // an odd word among flags
		w.status = nil
	}
	if m := w.samples[textField]; m != nil && t.format == JSON {
		if colon := t.source[m.keySpan.end:m.start]; strings.Trim(colon, " \t") == ":" {
			w.colon = colon
		}
	}
	return w
}

// learn keeps the most usual of the file's words for each state. "Deferred"
// and the like are read as blocks, but say something else.
func (w *treeWriter) learn(word string) {
	t := statusWords[foldStatus(word)]
	if old := w.words[t.meaning]; (old == "" || t.place < statusWords[fold(old)].place) && (t.meaning != blocked || t.place == 0) {
		w.words[t.meaning] = word
	}
}

// statusWord returns the file's own word for a state, or else a usual one.
func (w *treeWriter) statusWord(s state, like *node) string {
	usual := map[state]string{todo: "pending", done: "done", blocked: "blocked"}
	if fold(w.words[todo]) == "failing" || fold(w.words[done]) == "passing" {
		usual[todo], usual[done] = "failing", "passing"
	}
	return w.word(cmp.Or(w.words[s], inCaseOf(like.text, usual[s])), like)
}

// member writes a key and its value. The key is like's, or else the kit's.
func (w *treeWriter) member(like *node, kitKey, value string) string {
	key := kitKey
	if first, second, ok := strings.Cut(key, "_"); ok && w.isCamel {
		key = first + inCaseOf("Aa", second)
	}
	if like != nil {
		key = like.key
	}
	if strings.TrimLeft(value, "\r\n") != value { // a YAML block
		return w.word(key, nil) + ":" + value
	}
	return w.word(key, nil) + w.colon + value
}

var errShared = problem.Usage("the task, or its field, is shared through a YAML anchor or alias, so that writing it would change others").
	WithFix("write it out in its own place")

// A taskEdit collects the changes to one task.
type taskEdit struct {
	*treeWriter
	splices []splice
	added   []string
	err     error
}

func (e *taskEdit) set(m *node, value string) {
	switch {
	case m.isBorrowed: // the task's own key beats a merged one
		e.added = append(e.added, e.member(m, "", value))
	case m.isAnchor:
		e.err = errShared
	case m.start == m.end && !strings.HasSuffix(e.source[:m.start], " "):
		e.splices = append(e.splices, insert(m.start, " "+value))
	default:
		e.splices = append(e.splices, splice{m.span, value})
	}
}

func (e *taskEdit) setFlags(flags []*node, value bool) {
	for _, m := range flags {
		_, isTruth := m.truth()
		switch {
		case isSet(m) == value:
		case isTruth || value:
			e.set(m, e.flag(value, m))
		default:
			e.set(m, "null")
		}
	}
}

// put sets a task's own member of like's name, or adds one.
func (e *taskEdit) put(t task, like *node, kitKey, value string) {
	name := fold(kitKey)
	if like != nil {
		name = fold(like.key)
	}
	for _, m := range slices.Backward(t.children) {
		if fold(m.key) == name && !m.isPrivate() {
			e.set(m, value)
			return
		}
	}
	e.added = append(e.added, e.member(like, kitKey, value))
}

func (t *tree) change(index int, c change) ([]splice, error) {
	task := t.tasks[index]
	if task.isBorrowed || task.isAlias {
		return nil, errShared
	}
	e, s := &taskEdit{treeWriter: t.writer()}, standingOf(task.node)
	say := func(to state, when bool) {
		switch {
		case s.status == nil || !when || s.says(to):
		case s.status.field == doneField && e.flagged != nil:
			e.set(s.status, e.flag(to == done, e.flagged))
		default:
			e.set(s.status, e.statusWord(to, s.status))
		}
	}
	switch c.verb {
	case markDone:
		e.setFlags(s.flags, true)
		e.setFlags(slices.Concat(s.skips, s.blocks), false)
		say(done, true)
		if s.flags == nil && s.status == nil {
			e.addDone(task)
		}
	case reopen:
		e.setFlags(slices.Concat(s.flags, s.skips), false)
		say(todo, s.says(done) || s.says(skipped))
	case block:
		e.block(task, s, c.reason)
		say(blocked, true)
	case unblock:
		e.setFlags(slices.Concat(s.blocks, s.reasons), false)
		if s.isDone() {
			say(done, s.says(blocked))
		} else {
			say(todo, s.says(blocked))
		}
	}
	if like := e.samples[iterationsField]; like != nil && c.iterations >= 0 {
		e.put(task, like, "", e.wordOrNumber(strconv.Itoa(c.iterations), like))
	}

	switch {
	case e.added == nil:
	case task.kind == word: // a bare text has to become an object
		title := e.member(nil, "description", quote(task.text))
		e.splices = append(e.splices, splice{task.span, inlineObject.join(append([]string{title}, e.added...))})
	case len(task.own()) == 0:
		e.splices = append(e.splices, splice{task.span, inlineObject.join(e.added)})
	default:
		e.splices = append(e.splices, t.extend(task.node, e.added)...)
	}
	return e.splices, e.err
}

// addDone is for a task that gives no state. It says it as the others do.
func (e *taskEdit) addDone(t task) {
	like := e.flagged
	if e.status != nil {
		e.put(t, e.status, "", e.statusWord(done, e.status))
		if like == nil || fold(like.key) == fold(e.status.key) {
			return
		}
	}
	if blank := e.samples[doneField]; like == nil && blank != nil && blank.text == "" {
		like = blank
	}
	e.put(t, like, "passes", e.flag(true, like))
}

func (e *taskEdit) block(t task, s standing, reason string) {
	holders := s.reasons
	for _, m := range s.blocks {
		if _, isTruth := m.truth(); isTruth {
			e.setFlags([]*node{m}, true)
		} else {
			holders = append(holders, m)
		}
	}
	if holders != nil {
		e.set(holders[0], e.word(reason, holders[0]))
		return
	}
	like := e.samples[reasonField]
	if like != nil && fold(like.key) == "blockedby" { // holds a reason only while that is prose
		like = nil
	}
	e.put(t, like, "blocked_reason", e.word(reason, like))
}
