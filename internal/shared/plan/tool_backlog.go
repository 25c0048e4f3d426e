package plan

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// A backlog is Backlog.md's folder of tasks, which has one Markdown file for each.
type backlog struct {
	files   []folder.File
	cards   []*card // one for each feature
	reading Reading
}

// A card is the file of one task. Its front matter has the state, and its boxes are criteria.
type card struct {
	tree         // of the front matter
	index    int // in the backlog's files
	number   []int
	body     int // where the text after the front matter starts
	criteria []*item
}

var (
	// frontMatterEnd matches up to the line that closes the front matter, and captures what comes before that.
	frontMatterEnd = lazy.Regexp(`(?s)^(\s*---[ \t]*[\r\n].*?[\r\n])---[ \t]*(?:[\r\n]|$)`)
	// bareHandle matches the start of a name such as @ann, which Backlog.md allows without the quotes that YAML needs.
	bareHandle = lazy.Regexp(`(?:(?:assignee|reporter): +\[?|, *|[\r\n] *- )@`)
	// taskNumber captures the prefix and the number of an id such as "task-007.2".
	taskNumber      = lazy.Regexp(`^(\D*?)(\d{1,9}(?:\.\d{1,9})*)$`)
	criterionNumber = lazy.Regexp(`^#\d+ +`)
	sectionMarker   = lazy.Regexp(`<!-- *[A-Za-z_:]+:(?i:BEGIN|END) *-->`)
)

// IsPartOfFolder reports whether an entry of a plan that is a folder belongs to that plan.
func IsPartOfFolder(entry string) bool {
	return path.Ext(entry) == ".md" && !strings.HasPrefix(entry, ".")
}

// board returns the columns of the Backlog.md board that the plan is the folder of, and the ids of the tasks that have
// left that folder.
func (at Place) board() (statuses, closed []string) {
	if at.Root.Entries(at.Name) == nil {
		return nil, nil
	}
	for _, name := range []string{"config.yml", "config.yaml", "../backlog.config.yml"} {
		if statuses == nil {
			statuses = textLines(at.settings(at.beside(name)).member("statuses").items()...)
		}
	}
	for _, dir := range []string{"completed", "archive/tasks"} {
		for _, entry := range at.Root.Entries(at.beside(dir)) {
			id, _, _ := strings.Cut(strings.TrimSuffix(entry, ".md"), " ")
			closed = append(closed, id)
		}
	}
	slices.Sort(closed)
	return statuses, closed
}

func readBacklog(p *Plan, files []folder.File) (file, error) {
	p.format = Backlog
	b := &backlog{files: files, reading: p.reading}
	for i, file := range files {
		c, err := readCard(decode(file.Data))
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		case c != nil:
			c.index = i
			b.cards = append(b.cards, c)
		case !strings.EqualFold(file.Name, "readme.md"): // Backlog.md passes it over too
			p.unread = file.Name + " may have open work"
			p.warnf("%s has no front matter with an id and a title, and is passed over", file.Name)
		}
	}
	if b.cards == nil && p.unread != "" {
		return nil, problem.Usage("it is a folder, and not one of Backlog.md's tasks").
			WithFix("name one of its files as the plan")
	}
	slices.SortStableFunc(b.cards, func(x, y *card) int { return slices.Compare(x.number, y.number) })

	dependencies := b.dependencies()
	for _, c := range b.cards {
		f := b.feature(c)
		f.DependsOn = dependencies[c]
		ordinal, err := strconv.ParseFloat(c.field("ordinal"), 64)
		if err != nil {
			ordinal = math.MaxFloat64
		}
		p.precedence = append(p.precedence, ordinal)
		if err := p.appendFeature(f); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// readCard returns nil for a file that is no task.
func readCard(d document) (*card, error) {
	m := frontMatterEnd.FindStringSubmatchIndex(d.source)
	if m == nil {
		return nil, nil
	}
	front := bareHandle.ReplaceAllStringFunc(d.source[:m[3]], func(found string) string {
		return strings.TrimSuffix(found, "@") + "_"
	})
	root, err := parseYAML(front)
	if err != nil {
		return nil, err
	}
	c := &card{tree: tree{document: d, format: YAML, root: root, tasks: []task{{node: root}}}, body: m[1]}
	if root.kind != objectKind || c.field("id") == "" || c.field("title") == "" {
		return nil, nil
	}
	c.number = numberOfTask(c.field("id"))
	r, _ := readBoxes(strings.Repeat("\n", c.body)+d.source[c.body:], UnitBoxes) // what could be read is enough
	c.criteria = slices.DeleteFunc(r.items, func(it *item) bool { return it.section.purpose != forCriteria })
	return c, nil
}

func (c *card) field(key string) string { return c.root.member(key).textOrEmpty() }

// numberOfTask returns the parts of an id's number, or nil if it has none.
func numberOfTask(id string) (parts []int) {
	if match := taskNumber.FindStringSubmatch(id); match != nil {
		for part := range strings.SplitSeq(match[2], ".") {
			n, _ := strconv.Atoi(part)
			parts = append(parts, n)
		}
	}
	return parts
}

// dependencies returns the ids for which each task waits: those that it names, and its subtasks. An id may be named in
// any case, with any prefix and with leading zeros. A task that has left the folder is waited for no longer.
func (b *backlog) dependencies() map[*card][]string {
	looseID := func(id string) string {
		if number := numberOfTask(id); number != nil && !strings.HasPrefix(normalize(id), "draft") {
			return fmt.Sprint(number)
		}
		return normalize(id)
	}
	byID := map[string]*card{}
	for _, id := range b.reading.Closed {
		byID[looseID(id)] = nil
	}
	for _, c := range b.cards {
		byID[looseID(c.field("id"))] = c
	}
	for _, c := range b.cards { // "task-1" and "task-001" may both exist
		byID[strings.ToLower(c.field("id"))] = c
	}
	find := func(id string) (*card, bool) {
		if c := byID[strings.ToLower(id)]; c != nil {
			return c, true
		}
		c, isKnown := byID[looseID(id)]
		return c, isKnown
	}

	waits := map[*card][]string{}
	for _, c := range b.cards {
		parent, _ := find(c.field("parenttaskid"))
		if parent != nil && parent != c {
			waits[parent] = append(waits[parent], c.field("id"))
		}
		for _, id := range textLines(c.root.member("dependencies").items()...) {
			other, isKnown := find(id)
			if !isKnown {
				waits[c] = append(waits[c], id)
			} else if other != nil && other != parent {
				waits[c] = append(waits[c], other.field("id"))
			}
		}
	}
	return waits
}

func (b *backlog) feature(c *card) Feature {
	f := Feature{
		ID:          c.field("id"),
		Description: oneLine(c.field("title")),
		Type:        c.field("type"),
		Priority:    strings.ToLower(c.field("priority")),
	}
	if strings.EqualFold(f.Type, "task") {
		f.Type = ""
	}
	var cuts []splice
	for _, it := range c.criteria {
		f.Criteria = append(f.Criteria, criterionNumber.ReplaceAllString(it.description(), ""))
		cuts = appendDeletions(cuts, c.wholeLines(it.extent()))
	}
	f.Details = tidy(sectionMarker.ReplaceAllString(c.spliced(span{c.body, len(c.source)}, cuts), ""))

	own := taskStateOf(c.root)
	status := b.stateOf(c.field("status"))
	f.Done = status == stateDone
	f.Skipped = status == stateSkipped || own.isSkipped()
	f.BlockedReason = own.blockedReason()
	return f
}

// afterDone matches the columns to which a board moves tasks that are done.
var afterDone = lazy.Regexp(`(?i)^(archived?|deployed|live|published)$`)

// stateOf goes by the board for a word that is not known. Its last column is done only if no other says so, since
// "Needs Rework" may follow "Done".
func (b *backlog) stateOf(status string) state {
	columns := b.reading.Statuses
	i := slices.IndexFunc(columns, func(column string) bool { return strings.EqualFold(column, status) })
	if known := stateOf(status); known != stateUnknown || i <= 0 {
		return known
	}
	standsForDone := i == len(columns)-1 && !slices.ContainsFunc(columns, IsDoneStatus)
	followsDone := slices.ContainsFunc(columns[:i], IsDoneStatus) && afterDone.MatchString(status)
	if standsForDone || followsDone {
		return stateDone
	}
	return stateUnknown
}

// column returns the first column of the board that stands for a state, or "".
func (b *backlog) column(wanted state) string {
	columns := b.reading.Statuses
	if columns == nil {
		columns = []string{"To Do", "In Progress", "Done"}
	}
	for i, column := range columns {
		if b.stateOf(column) == wanted || wanted == stateTodo && i == 0 && !IsDoneStatus(column) {
			return column
		}
	}
	return ""
}

// context has the task's whole text, and that of its parent.
func (b *backlog) context(index int, at Place) (found Context) {
	c := b.cards[index]
	found.Section = sectionMarker.ReplaceAllString(c.source[c.body:], "")
	found.Files = []string{path.Join(at.Name, b.files[c.index].Name)}
	for _, other := range b.cards {
		if strings.EqualFold(other.field("id"), c.field("parenttaskid")) {
			found.Around = "# " + other.field("title") + "\n\n" + b.feature(other).Details
		}
	}
	return found
}
