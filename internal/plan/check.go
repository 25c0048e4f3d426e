package plan

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/problem"
)

// Check finds dependencies that can never be met: on an id that no feature
// has, or in a circle. Features that are done are past caring.
func (p *Plan) Check() error {
	known := p.openIDs()
	waitsFor := map[string][]string{}
	for _, f := range p.Features {
		if f.Done {
			continue
		}
		for _, id := range f.DependsOn {
			if _, ok := known[id]; !ok {
				return problem.Usage("feature %s depends on %q, which is not in the plan", f.ID, id).
					WithFix(`correct its "depends_on", or add that feature`)
			}
		}
		waitsFor[f.ID] = append(waitsFor[f.ID], f.DependsOn...)
	}

	search := cycleSearch{waitsFor: waitsFor, onPath: map[string]bool{}}
	for _, f := range p.Features {
		if cycle := search.from(f.ID); cycle != nil {
			return problem.Usage("features depend on each other in a circle: %s", strings.Join(cycle, " -> ")).
				WithFix(`remove one of these from a "depends_on"`)
		}
	}
	return nil
}

type cycleSearch struct {
	waitsFor map[string][]string
	onPath   map[string]bool // false once an id is cleared, absent before it is seen
	path     []string
}

func (s *cycleSearch) from(id string) []string {
	if onPath, seen := s.onPath[id]; seen {
		if onPath {
			return append(s.path[slices.Index(s.path, id):], id)
		}
		return nil
	}
	s.onPath[id], s.path = true, append(s.path, id)
	for _, next := range s.waitsFor[id] {
		if cycle := s.from(next); cycle != nil {
			return cycle
		}
	}
	s.onPath[id], s.path = false, s.path[:len(s.path)-1]
	return nil
}
