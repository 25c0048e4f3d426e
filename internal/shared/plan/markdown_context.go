package plan

import (
	"slices"
	"strings"
)

// context is the whole file, without the other tasks and without the sections that hold only those.
func (c *checklist) context(index int, _ Place) (found Context) {
	own := c.entries[index]
	at := own.extent()
	if it, isItem := own.(*item); !isItem || it.isHeading() {
		found.Section = c.source[at.start:at.end]
	}

	cuts := c.otherTasks(own)
	cuts = appendDeletions(cuts, c.wholeLines(span{at.start, max(at.end-1, at.start)}))
	for s := c.outline.root; s != nil; {
		// The next section is the one that leads to the task. Its text comes later.
		var next *section
		parts := []span{s.span}
		for _, child := range s.children {
			if child.start <= at.start && at.start < child.end {
				next = child
				parts = []span{{s.start, child.start}, {child.end, s.end}}
			}
		}
		var words strings.Builder
		for _, part := range parts {
			words.WriteString(c.spliced(part, within(part, cuts)))
		}
		if s.level == 0 || s.level == 1 && s == c.outline.root.children[0] {
			found.Overview += words.String() + "\n"
		} else {
			found.Around += words.String() + "\n"
		}
		s = next
	}
	return found
}

// otherTasks returns the deletion of every other feature, with the groups and the sections that do not have own in
// them.
func (c *checklist) otherTasks(own entry) (cuts []splice) {
	at := own.extent().start
	var ownGroups []*item
	if it, isItem := own.(*item); isItem {
		for g := it.group; g != nil; g = g.group {
			ownGroups = append(ownGroups, g)
		}
	}
	for _, e := range c.entries {
		var s *section
		switch e := e.(type) {
		case *taskHeading:
			s = e.section
		case *item:
			s = e.section
			for it := e; it != nil && !slices.Contains(ownGroups, it); it = it.group {
				cuts = appendDeletions(cuts, c.wholeLines(it.extent()))
			}
		}
		for ; at < s.start || at >= s.end; s = s.parent {
			cuts = appendDeletions(cuts, s.span)
		}
	}
	return cuts
}

// within returns the deletions that touch a part of the source, cut down to that part.
func within(part span, cuts []splice) (inside []splice) {
	for _, cut := range cuts {
		if cut.start < part.end && cut.end > part.start {
			inside = appendDeletions(inside, span{max(cut.start, part.start), min(cut.end, part.end)})
		}
	}
	return inside
}
