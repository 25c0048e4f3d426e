package plan

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// A beadsFile is the export of a beads database, which has one issue a line.
type beadsFile struct {
	tree   // whose tasks are the issues that are work
	byID   map[string]*node
	lastID string
	// parents and children link each issue with its epic, by their ids.
	parents  map[string]string
	children map[string][]string
}

var (
	// beadsInternalTypes are the types of the records that beads keeps for itself.
	beadsInternalTypes = strings.Fields("message gate agent role rig event molecule convoy slot mergerequest")
	// beadsWaits are the types of dependency that keep an issue from being ready.
	beadsWaits = []string{"blocks", "conditionalblocks", "waitsfor"}
	// beadsBlockedNote captures the reason in the last line of an issue's notes. Beads has no field for it.
	beadsBlockedNote = lazy.Regexp(`(?:^|\n\n)Blocked: (.*)$`)
)

// typeLabel starts the label that gives a type which beads does not have.
const typeLabel = "type:"

func readBeads(p *Plan, d document) (file, error) {
	if countValues(d.source, JSON) > maxValues {
		return nil, errTooDense
	}
	issues, err := parseJSONLines(withoutFence(d.source))
	if err != nil {
		return nil, err
	}
	b := &beadsFile{byID: map[string]*node{}, parents: map[string]string{}, children: map[string][]string{}}
	b.tree = tree{document: d, format: JSON, root: &node{kind: listKind, children: issues}}
	issues = slices.DeleteFunc(slices.Clone(issues), isBeadsOwnRecord)
	for _, issue := range issues {
		b.lastID = issue.member("id").textOrEmpty()
		if b.lastID == "" || issue.member("title") == nil || issue.member("status") == nil {
			return nil, problem.Usage("%s: this is no issue of beads, with an id, a title and a status",
				describePosition(d.source, issue.start)).
				WithFix("export it again with `bd export`, or write the plan as in %s", examplePlan)
		}
		b.byID[b.lastID] = issue
	}
	b.linkChildren(issues)

	for _, issue := range issues {
		id := issue.member("id").text
		if b.isGroup(id) {
			continue
		}
		b.tasks = append(b.tasks, task{node: issue, parent: b.root})
		f := b.feature(issue)
		if status := issue.member("status").text; stateOf(status) == stateUnknown {
			p.warnf("the status %q is not known, and counts as open", status)
		}
		if err := p.appendFeature(f); err != nil {
			return nil, err
		}
		for _, epic := range b.ancestors(id) {
			p.addToGroup(epic, f.ID)
		}
	}
	return b, nil
}

// parseJSONLines parses each line that is not blank as a JSON object.
func parseJSONLines(source string) (objects []*node, err error) {
	for start := 0; start < len(source); start = nextLine(source, start) {
		line := source[start:lineEnd(source, start)]
		if strings.TrimSpace(line) == "" {
			continue
		}
		var members map[string]json.RawMessage
		if err := json.Unmarshal([]byte(line), &members); err != nil || members == nil {
			err = cmp.Or(err, errors.New("it is null"))
			return nil, problem.Usage("%s: this line is no JSON object: %v", describePosition(source, start), err).
				WithFix("correct it, or export the file again with `bd export`")
		}
		object, err := (&jsonReader{source: source, at: start}).value(1)
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}

// isBeadsOwnRecord reports whether a line is no work: a memory, a deleted or pinned issue, a template and so on.
func isBeadsOwnRecord(issue *node) bool {
	isOtherKind := slices.ContainsFunc(issue.children, func(m *node) bool {
		key := normalize(m.key)
		return m.isPrivate() && key == "type" && normalize(m.text) != "issue" ||
			(key == "ephemeral" || key == "istemplate") && isTrue(m)
	})
	status := normalize(issue.member("status").textOrEmpty())
	return isOtherKind || status == "tombstone" || status == "pinned" ||
		slices.Contains(beadsInternalTypes, normalize(issue.member("issuetype").textOrEmpty()))
}

// edges returns the ids that an issue's dependencies of some types point to.
func edges(issue *node, types ...string) (ids []string) {
	for _, edge := range issue.member("dependencies").items() {
		if slices.Contains(types, normalize(cmp.Or(edge.member("type").textOrEmpty(), "blocks"))) {
			ids = append(ids, edge.member("dependsonid").textOrEmpty())
		}
	}
	return ids
}

// linkChildren finds each issue's parent: by an edge, or else by an id such as "plot-4kq.2".
func (b *beadsFile) linkChildren(issues []*node) {
	for _, issue := range issues {
		id := issue.member("id").text
		byName := id[:max(strings.LastIndex(id, "."), 0)]
		for _, parent := range append(edges(issue, "parentchild"), byName) {
			if b.byID[parent] != nil && parent != id && !slices.Contains(b.ancestors(parent), id) {
				b.parents[id] = parent
				b.children[parent] = append(b.children[parent], id)
				break
			}
		}
	}
}

// ancestors returns the ids of the issues above one, the nearest first.
func (b *beadsFile) ancestors(id string) (ids []string) {
	for id = b.parents[id]; id != "" && len(ids) < maxDepth; id = b.parents[id] {
		ids = append(ids, id)
	}
	return ids
}

func (b *beadsFile) isGroup(id string) bool {
	return b.children[id] != nil && normalize(b.byID[id].member("issuetype").textOrEmpty()) == "epic"
}

func (b *beadsFile) feature(issue *node) Feature {
	field := func(key string) string { return issue.member(key).textOrEmpty() }
	notes, reason := splitBlockedNote(field("notes"))
	f := Feature{
		ID:          field("id"),
		Description: oneLine(field("title")),
		Details:     strings.Join(nonEmpty(field("description"), field("design"), notes), "\n\n"),
		Priority:    cmp.Or(field("priority"), "0"), // an export may leave a zero out
		Criteria:    nonEmpty(field("acceptancecriteria")),
		DependsOn:   b.dependencies(field("id")),
		Issue:       oneLine(field("externalref")),
	}
	if issueType := strings.ToLower(field("issuetype")); issueType != "task" && issueType != "epic" {
		f.Type = issueType
	}
	for _, label := range issue.member("labels").items() {
		if name, isType := strings.CutPrefix(label.text, typeLabel); isType && f.Type == "" && isKnownType(name) {
			f.Type = name
		}
	}
	switch status := stateOf(field("status")); {
	case status == stateDone && stateOf(field("closereason")) == stateSkipped, status == stateSkipped:
		f.Skipped = true
	case status == stateDone:
		f.Done = true
	case status == stateBlocked:
		f.BlockedReason = cmp.Or(reason, noReason)
	}
	return f
}

// dependencies returns what an issue waits for: what blocks it or an issue above it, and its own children. An edge
// between an issue and one above it only repeats that they belong together.
func (b *beadsFile) dependencies(id string) (ids []string) {
	line := append([]string{id}, b.ancestors(id)...)
	for _, waiting := range line {
		for _, other := range edges(b.byID[waiting], beadsWaits...) {
			isClosedGroup := b.isGroup(other) && stateOf(b.byID[other].member("status").text) == stateDone
			isRelative := slices.Contains(line, other) || slices.Contains(b.ancestors(other), waiting)
			if !isClosedGroup && !isRelative {
				ids = append(ids, other)
			}
		}
	}
	return append(ids, b.children[id]...)
}

func splitBlockedNote(notes string) (rest, reason string) {
	m := beadsBlockedNote.FindStringSubmatchIndex(notes)
	if m == nil {
		return notes, ""
	}
	return strings.TrimSpace(notes[:m[0]]), notes[m[2]:m[3]]
}

func nonEmpty(texts ...string) (kept []string) {
	for _, s := range texts {
		if s != "" {
			kept = append(kept, s)
		}
	}
	return kept
}

// context is the text of the epics above the issue.
func (b *beadsFile) context(index int, _ Place) (found Context) {
	for _, id := range slices.Backward(b.ancestors(b.tasks[index].member("id").text)) {
		epic := b.feature(b.byID[id])
		parts := nonEmpty("# "+id+": "+epic.Description, epic.Details, strings.Join(epic.Criteria, "\n"))
		found.Around += strings.Join(parts, "\n\n") + "\n\n"
	}
	return found
}
