package plan

import (
	"cmp"
	"slices"
	"strings"
	"sync"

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

// resolveDependencies replaces each way of naming a feature with its id, and a group with the features in it. A
// dependency that names no feature is dropped with a warning, except in JSON and YAML: in Markdown it may be prose,
// and a tool may have it outside this file.
func (p *Plan) resolveDependencies() {
	looseIDs := sync.OnceValue(p.idsByLooseName)
	p.unknownIDs = map[string]bool{}
	for i := range p.Features {
		f := &p.Features[i]
		var ids []string
		for _, name := range f.DependsOn {
			ids = append(ids, p.resolveDependency(*f, name, looseIDs)...)
		}
		f.DependsOn = unique(ids)
		for _, id := range f.DependsOn {
			if known := p.byID[id]; known != nil && f.IsOpen() && p.Features[known[0]].Skipped {
				p.warnf("feature %s depends on %s, which is skipped, and will be built without it", f.ID, id)
			}
		}
	}
}

// resolveDependency returns the ids for which f waits because of one of its dependencies.
func (p *Plan) resolveDependency(f Feature, name string, looseIDs func() map[string]string) []string {
	if p.byID[name] != nil {
		return []string{name}
	}
	id := cmp.Or(looseIDs()[looseName(name)], name)
	members, isGroup := p.groups[id]
	parent, _, isStep := strings.Cut(id, ".") // 3.2 is the second step of task 3
	switch {
	case p.byID[id] != nil:
		return []string{id}
	case isGroup && slices.Contains(members, f.ID), isStep && parent == f.ID:
		return nil
	case isGroup:
		return members
	case isStep && p.byID[parent] != nil:
		return []string{parent}
	case p.format == JSON || p.format == YAML:
		return []string{id}
	}
	if f.IsOpen() {
		p.warnf("feature %s depends on %q, which is no task's id and is passed over", f.ID, id)
	}
	p.unknownIDs[id] = true
	return nil
}

// idsByLooseName maps the loose form of each id and description to the id. A name that could mean two features maps to
// "".
func (p *Plan) idsByLooseName() map[string]string {
	ids := map[string]string{}
	for id := range p.groups {
		ids[looseName(id)] = id
	}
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

// addToGroup records that a group has a feature in it.
func (p *Plan) addToGroup(group, id string) {
	if p.groups == nil {
		p.groups = map[string][]string{}
	}
	p.groups[group] = append(p.groups[group], id)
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
