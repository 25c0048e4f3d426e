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

// Add appends an open feature, written like the plan's others, and returns it
// as it reads back. Without an id it gets the next one in the plan's pattern.
func (p *Plan) Add(f Feature) (*Plan, Feature, error) {
	f.ID, f.Description = text.Line(f.ID, 100), oneLine(f.Description)
	f.Priority = p.scale().translate(strings.ToLower(oneLine(f.Priority)))
	f.Done, f.Skipped, f.BlockedReason, f.IterationsTaken = false, false, "", 0
	switch {
	case f.Description == "":
		return nil, Feature{}, problem.Usage("the feature has no description").WithFix("say what is to be built")
	case p.byID[f.ID] != nil:
		return nil, Feature{}, problem.Usage("the id %s is taken", f.ID).WithFix("choose another, or give none")
	case f.Priority != "" && rank(f.Priority) == noRank:
		return nil, Feature{}, problem.Usage("the priority %q is not known", f.Priority).
			WithFix("give a number, or one of %s", strings.Join(kitPriorities, ", "))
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
	if f.Unnamed = false; f.ID == "" {
		f.ID, f.Unnamed = p.namer()()
	}
	edited, added, err := p.add([]Feature{f})
	if err != nil {
		return nil, Feature{}, err
	}
	return edited, added[0], nil
}

var skeletons = map[Format]string{JSON: "{\n  \"features\": []\n}\n", YAML: "features: []\n", Markdown: "# Plan\n"}

// AddFirst is Add for a file that is empty, or for which Parse returns ErrNoTasks.
func AddFirst(name string, data []byte, f Feature) (*Plan, error) {
	source, encoding := text.Decode(data)
	format, ok := FormatOf(name)
	if strings.TrimSpace(source) == "" {
		format = cmp.Or(format, JSON)
		source += skeletons[format]
	} else if !ok {
		format = sniff(source)
	}
	p, err := parseAny(source, encoding, format)
	if err == nil {
		p, _, err = p.Add(f)
	}
	return p, err
}

// add reads its own work back, as change does.
func (p *Plan) add(features []Feature) (*Plan, []Feature, error) {
	if len(features) == 0 {
		return p, nil, nil
	}
	splices, err := p.editor.add(features)
	if err != nil {
		return nil, nil, err
	}
	edited, err := p.apply(splices)
	if first := len(p.Features); err == nil && len(edited.Features) > first {
		added := edited.Features[first:]
		if sameFeatures(edited.Features[:first], p.Features) && slices.EqualFunc(added, features, isAsAdded) {
			return edited, added, nil
		}
	}
	return nil, nil, p.unsafeEdit("a new feature", err)
}

func isAsAdded(got, want Feature) bool {
	return got.IsOpen() && !got.Blocked() && got.ID == want.ID && got.Description == want.Description &&
		got.Type == cmp.Or(strings.ToLower(want.Type), "feature") && rank(got.Priority) == rank(want.Priority) &&
		slices.Equal(got.DependsOn, unique(slices.Clone(want.DependsOn)))
}

var numberedID = lazy.Regexp(`^(.{0,80}?)(\d{1,15})$`)

// namer returns a source of new ids, which go on from the highest in the
// pattern of the last. In a plan without ids they are positions.
func (p *Plan) namer() func() (id string, unnamed bool) {
	prefix, width, isNamed := "", 3, len(p.Features) == 0
	highest := map[string]int{}
	for _, f := range p.Features {
		isNamed = isNamed || !f.Unnamed
		if match := numberedID.FindStringSubmatch(f.ID); match != nil {
			n, _ := strconv.Atoi(match[2])
			highest[match[1]] = max(highest[match[1]], n)
			if !f.Unnamed {
				prefix, width = match[1], len(match[2])
			}
		}
	}
	n := highest[prefix]
	return func() (string, bool) {
		for {
			if n++; !isNamed {
				return strconv.Itoa(n), true
			}
			if id := fmt.Sprintf("%s%0*d", prefix, width, n); p.byID[id] == nil && !p.dangling[id] {
				return id, false
			}
		}
	}
}
