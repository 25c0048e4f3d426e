package plan

import "slices"

// What is one feature in a Markdown plan depends on its Unit. The functions here find the history of a feature that
// was built, in part or whole, under another unit.

// Parts returns the features that another unit has in the place of f: the boxes under its heading, the line that
// heads it, or the task heading above it. They have no position.
func (p *Plan) Parts(f Feature) (parts []Feature) {
	c, isChecklist := p.file.(*checklist)
	if !isChecklist || !f.InPlan() {
		return nil
	}
	switch e := c.entries[f.Position-1].(type) {
	case *taskHeading:
		for _, it := range e.boxes {
			parts = append(parts, it.feature().withType())
		}
	case *item:
		for g := e.group; g != nil; g = g.group {
			parts = append(parts, g.feature().withType())
		}
		for s := e.section; s.level > 0; s = s.parent {
			name, _ := readTaskName(s.title, 0)
			parts = append(parts, Feature{ID: name.id, Description: name.title.text, Done: f.Done}.withType())
		}
		for _, box := range e.stepBoxes {
			t := readTitle(box.text, 0)
			parts = append(parts, Feature{ID: t.id, Description: t.text, Done: box.state == stateDone}.withType())
		}
	}
	return parts
}

// OtherLines returns the description of each box and heading that is no feature, but could be one under another unit.
// The value says whether it has been ticked, or has a feature under it that is done.
func (p *Plan) OtherLines() map[string]bool {
	c, isChecklist := p.file.(*checklist)
	if !isChecklist {
		return nil
	}
	lines := map[string]bool{}
	note := func(f Feature) {
		if p.byDescription[f.Description] == nil {
			lines[f.Description] = lines[f.Description] || f.Done
		}
	}
	for _, it := range c.items {
		note(it.feature())
	}
	for _, f := range p.Features {
		for _, part := range p.Parts(f) {
			note(part)
		}
	}
	return lines
}

// mergeSteps returns p with the ticks that the steps of other's open task headings have gained since base, which may
// be nil. A run with another unit makes those.
func (p *Plan) mergeSteps(base, other *Plan) (*Plan, error) {
	c, isChecklist := p.file.(*checklist)
	if !isChecklist {
		return p, nil
	}
	var splices []splice
	for _, theirs := range other.Features {
		ours, found := p.Find(theirs)
		if !found || !theirs.IsOpen() {
			continue
		}
		h, isHeading := c.entries[ours.Position-1].(*taskHeading)
		if !isHeading {
			continue
		}
		for _, it := range h.boxes {
			if other.hasTicked(theirs, it) && (base == nil || !base.hasTicked(theirs, it)) {
				splices = append(splices, it.editOwn(c, stateChange{action: markDone})...)
			}
		}
	}
	if splices == nil {
		return p, nil
	}
	return p.reread(c.with(splices))
}

// hasTicked reports whether a feature has, in this plan, a ticked step with the words of an item.
func (p *Plan) hasTicked(f Feature, step *item) bool {
	f, found := p.Find(f)
	isIt := func(part Feature) bool { return part.Done && part.Description == step.description() }
	return found && slices.ContainsFunc(p.Parts(f), isIt)
}
