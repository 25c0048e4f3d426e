package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// Add appends an open feature in the style of the plan's others. It returns the new plan, and the feature as it is read
// back. A feature without an id gets the next one in the plan's pattern.
func (p *Plan) Add(f Feature) (*Plan, Feature, error) {
	f.ID = text.Line(f.ID, 100)
	f.Description = oneLine(f.Description)
	f.Priority = p.priorityScale().translate(strings.ToLower(oneLine(f.Priority)))
	f.Done = false
	f.Skipped = false
	f.BlockedReason = ""
	f.IterationsTaken = 0
	f.Phase = 0
	f.Alone = false
	switch {
	case f.Description == "":
		return nil, Feature{}, problem.Usage("the feature has no description").WithFix("say what is to be built")
	case p.byID[f.ID] != nil:
		return nil, Feature{}, problem.Usage("the id %s is taken", f.ID).WithFix("choose another, or give none")
	case f.Priority != "" && rank(f.Priority) == noRank:
		return nil, Feature{}, problem.Usage("the priority %q is not known", f.Priority).
			WithFix("give a number, or one of %s", strings.Join(standardPriorities, ", "))
	}
	f.DependsOn = slices.Clone(f.DependsOn)
	for i, name := range f.DependsOn {
		if p.byID[name] == nil {
			other, err := p.Lookup(name)
			if err != nil {
				return nil, Feature{}, err
			}
			f.DependsOn[i] = other.ID
		}
	}
	f.Unnamed = false
	if f.ID == "" {
		nextID := p.idGenerator()
		f.ID, f.Unnamed = nextID()
	}
	edited, added, err := p.add([]Feature{f})
	if err != nil {
		return nil, Feature{}, err
	}
	return edited, added[0], nil
}

var emptyPlans = map[Format]string{JSON: "{\n  \"features\": []\n}\n", YAML: "features: []\n", Markdown: "# Plan\n"}

// AddFirst is Add for a file that is empty, or for which Parse returns ErrNoTasks.
func (r Reading) AddFirst(name string, data []byte, f Feature) (*Plan, error) {
	if d := decode(data); strings.TrimSpace(d.source) == "" {
		format, _ := FormatOf(name)
		data = d.with([]splice{insert(len(d.source), emptyPlans[cmp.Or(format, JSON)])})
	}
	p, err := r.parseAllowingNoTasks(name, data, "")
	if err != nil {
		return nil, err
	}
	p, _, err = p.Add(f)
	return p, err
}

// add appends features and parses the result. It refuses the edit unless they read back as given, and the other
// features as before.
func (p *Plan) add(features []Feature) (*Plan, []Feature, error) {
	if len(features) == 0 {
		return p, nil, nil
	}
	if t, isTracker := p.file.(tracker); isTracker {
		for i := range features {
			features[i].Priority = t.nearestPriority(features[i].Priority)
		}
	}
	data, err := p.file.add(features)
	if err != nil {
		return nil, nil, err
	}
	edited, err := p.reread(data)
	oldCount := len(p.Features)
	if err != nil || len(edited.Features) <= oldCount {
		return nil, nil, p.unsafeEdit("a new feature", err)
	}
	old, added := edited.Features[:oldCount], edited.Features[oldCount:]
	if !sameFeatures(old, p.Features) || !slices.EqualFunc(added, features, readsAsAdded) {
		return nil, nil, p.unsafeEdit("a new feature", nil)
	}
	return edited, added, nil
}

func readsAsAdded(got, want Feature) bool {
	want = want.withType()
	return got.IsOpen() && !got.Blocked() && got.ID == want.ID && got.Description == want.Description &&
		got.Type == want.Type && got.Untyped == want.Untyped && rank(got.Priority) == rank(want.Priority) &&
		slices.Equal(got.DependsOn, unique(slices.Clone(want.DependsOn)))
}

// A tracker is a file whose tool allows only certain ids and priorities.
type tracker interface {
	// newID returns the nth of the ids that no task has or had, counting from 1.
	newID(n int) string
	nearestPriority(priority string) string
}

var numberedID = lazy.Regexp(`^(.{0,80}?)(\d{1,15})$`)

// idGenerator returns a function that makes new ids. They have the prefix and the width of the last numbered id, and
// count on from the highest with that prefix. In a plan without ids they are positions, and unnamed is true.
func (p *Plan) idGenerator() func() (id string, unnamed bool) {
	if t, isTracker := p.file.(tracker); isTracker {
		made := 0
		return func() (string, bool) {
			made++
			return t.newID(made), false
		}
	}
	prefix := ""
	width := 3
	hasIDs := len(p.Features) == 0 // the first feature of a new plan gets one
	highest := map[string]int{}
	for _, f := range p.Features {
		hasIDs = hasIDs || !f.Unnamed
		if match := numberedID.FindStringSubmatch(f.ID); match != nil {
			n, _ := strconv.Atoi(match[2])
			highest[match[1]] = max(highest[match[1]], n)
			if !f.Unnamed {
				prefix = match[1]
				width = len(match[2])
			}
		}
	}
	n := highest[prefix]
	return func() (string, bool) {
		for {
			n++
			if !hasIDs {
				return strconv.Itoa(n), true
			}
			id := fmt.Sprintf("%s%0*d", prefix, width, n)
			if p.byID[id] == nil && p.groups[id] == nil && !p.unknownIDs[id] {
				return id, false
			}
		}
	}
}
