package plan

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// CheckDependencies returns an error for a dependency that can never be met: one on an id that no feature has, or a
// cycle. It ignores the features that are done or skipped.
func (p *Plan) CheckDependencies() error {
	waitsFor := map[string][]string{}
	for _, f := range p.Features {
		if !f.IsOpen() {
			continue
		}
		for _, id := range f.DependsOn {
			if p.byID[id] == nil {
				return problem.Usage("feature %s depends on %q, which is not in the plan", f.ID, id).
					WithFix("correct its dependencies, or add that feature")
			}
		}
		waitsFor[f.ID] = append(waitsFor[f.ID], f.DependsOn...)
	}
	for _, f := range p.Features {
		if cycle := cycleFrom(f.ID, waitsFor); cycle != nil {
			if len(cycle) > 20 {
				cycle = slices.Concat(cycle[:10], []string{"..."}, cycle[len(cycle)-10:])
			}
			return problem.Usage("features depend on each other in a circle: %s", strings.Join(cycle, " -> ")).
				WithFix("remove one of these dependencies")
		}
	}
	return nil
}

// cycleFrom returns a cycle that can be reached from start, or nil. It deletes the edges that it follows from waitsFor,
// so that all searches together follow each edge once.
func cycleFrom(start string, waitsFor map[string][]string) []string {
	path := []string{start}
	onPath := map[string]bool{start: true}
	for len(path) > 0 {
		id := path[len(path)-1]
		if len(waitsFor[id]) == 0 {
			path = path[:len(path)-1]
			onPath[id] = false
			continue
		}
		next := waitsFor[id][0]
		if onPath[next] {
			return append(path[slices.Index(path, next):], next)
		}
		waitsFor[id] = waitsFor[id][1:]
		path = append(path, next)
		onPath[next] = true
	}
	return nil
}

// resolveDependencies replaces each way of naming a feature with its id. In Markdown a dependency may be prose, so one
// that names no feature is dropped with a warning.
func (p *Plan) resolveDependencies() {
	var looseIDs map[string]string
	p.unknownIDs = map[string]bool{}
	for i := range p.Features {
		f := &p.Features[i]
		var ids []string
		for _, id := range f.DependsOn {
			if p.byID[id] == nil {
				if looseIDs == nil {
					looseIDs = p.idsByLooseName()
				}
				parent, _, isStep := strings.Cut(id, ".") // 3.2 is the second step of task 3
				switch {
				case looseIDs[looseName(id)] != "":
					id = looseIDs[looseName(id)]
				case isStep && parent == f.ID:
					continue
				case isStep && p.byID[parent] != nil:
					id = parent
				case p.format == Markdown:
					p.warnf("feature %s depends on %q, which is no task's id and is passed over", f.ID, id)
					p.unknownIDs[id] = true
					continue
				}
			}
			if known := p.byID[id]; known != nil && f.IsOpen() && p.Features[known[0]].Skipped {
				p.warnf("feature %s depends on %s, which is skipped, and will be built without it", f.ID, id)
			}
			ids = append(ids, id)
		}
		f.DependsOn = unique(ids)
	}
}

// idsByLooseName maps the loose form of each id and description to the id. A name that could mean two features maps to
// "".
func (p *Plan) idsByLooseName() map[string]string {
	ids := map[string]string{}
	for _, f := range p.Features {
		for _, name := range []string{looseName(f.ID), looseName(f.Description)} {
			if id, taken := ids[name]; taken && id != f.ID {
				ids[name] = ""
			} else {
				ids[name] = f.ID
			}
		}
	}
	return ids
}

// looseName makes "#7", "Task 7" and "007" equal.
func looseName(name string) string {
	return strings.TrimLeft(strings.TrimPrefix(strings.ToLower(name), "task "), "#0")
}

// unique removes repeats from list, in place.
func unique(list []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(list, func(s string) bool {
		repeated := seen[s]
		seen[s] = true
		return repeated
	})
}
