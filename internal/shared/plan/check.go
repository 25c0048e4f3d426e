package plan

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// Check finds dependencies that can never be met: on an id that no feature
// has, or in a circle. Features that are done or skipped are past caring.
func (p *Plan) Check() error {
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

// cycleFrom uses up the edges that it follows, so that all searches together
// follow each once.
func cycleFrom(start string, waitsFor map[string][]string) []string {
	path, onPath := []string{start}, map[string]bool{start: true}
	for len(path) > 0 {
		id := path[len(path)-1]
		if len(waitsFor[id]) == 0 {
			path, onPath[id] = path[:len(path)-1], false
			continue
		}
		next := waitsFor[id][0]
		if onPath[next] {
			return append(path[slices.Index(path, next):], next)
		}
		waitsFor[id], path, onPath[next] = waitsFor[id][1:], append(path, next), true
	}
	return nil
}

// resolveDependencies turns each way of naming a feature into its id. In a
// checklist a dependency may be prose, so there one that names no feature is
// only a warning.
func (p *Plan) resolveDependencies() {
	var aliases map[string]string
	p.dangling = map[string]bool{}
	for i := range p.Features {
		f := &p.Features[i]
		var ids []string
		for _, id := range f.DependsOn {
			if p.byID[id] == nil {
				if aliases == nil {
					aliases = p.aliases()
				}
				parent, _, isStep := strings.Cut(id, ".") // as in 3.2, the second step of 3
				switch {
				case aliases[alias(id)] != "":
					id = aliases[alias(id)]
				case isStep && parent == f.ID:
					continue
				case isStep && p.byID[parent] != nil:
					id = parent
				case p.format == Markdown:
					p.warnf("feature %s depends on %q, which is no task's id and is passed over", f.ID, id)
					p.dangling[id] = true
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

// aliases maps loosely written ids, and titles, to ids. One that could mean
// two features maps to nothing.
func (p *Plan) aliases() map[string]string {
	ids := map[string]string{}
	for _, f := range p.Features {
		for _, name := range []string{alias(f.ID), alias(f.Description)} {
			if id, taken := ids[name]; taken && id != f.ID {
				ids[name] = ""
			} else {
				ids[name] = f.ID
			}
		}
	}
	return ids
}

// alias makes #7, "Task 7" and 007 alike.
func alias(name string) string {
	return strings.TrimLeft(strings.TrimPrefix(strings.ToLower(name), "task "), "#0")
}

func unique(list []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(list, func(s string) bool {
		repeated := seen[s]
		seen[s] = true
		return repeated
	})
}
