package pins

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// keys returns the names by which a makefile's checks and builds know an entry.
func (m *makefile) keys(e *entry) []string {
	switch e.kind {
	case variable:
		return []string{"$" + e.names[0]}
	case rule:
		return m.targets(e)
	case include:
		wasRead := func(name string) bool { return slices.Contains(m.files, resolve(m.dir, name)) }
		if slices.ContainsFunc(e.names, wasRead) {
			return []string{"include " + strings.Join(e.names, " ")}
		}
	case directive:
		if strings.Contains(e.value, "$(eval") {
			return []string{"$(eval"}
		}
	}
	return nil
}

// meaning is the text of entries without comments and layout.
func meaning(entries []*entry) string {
	var lines []string
	for _, e := range entries {
		lines = append(lines, e.guards...)
		lines = append(lines, strings.Join(e.names, " ")+" "+e.op+" "+e.value)
		for _, line := range e.recipe {
			lines = append(lines, strings.TrimPrefix(line, "@"))
		}
	}
	for i, line := range lines {
		lines[i] = strings.Join(strings.Fields(line), " ")
	}
	return strings.Join(lines, "\n")
}

func (m *makefile) byKey(entries []*entry) map[string][]*entry {
	found := map[string][]*entry{}
	for _, e := range entries {
		for _, key := range m.keys(e) {
			found[key] = append(found[key], e)
		}
	}
	return found
}

// compareMakefile handles a file that make reads, or would read ahead of the one that it did.
func (c *comparison) compareMakefile(name string) {
	change := Change{Path: name}
	pins, phony := set{}, set{}
	var old, attempt []*entry
	var m *makefile
	labels := set{}
	for _, r := range c.runs {
		for _, was := range r.before.makefiles {
			if !slices.Contains(was.files, name) && slices.Contains(was.candidates, name) && c.After.Has(name) {
				c.report(Change{Path: name, Gates: []string{r.gate}, Pinned: &Version{Absent: true}})
				continue
			}
			now := was
			isSame := func(is *makefile) bool { return slices.Equal(is.candidates, was.candidates) }
			if i := slices.IndexFunc(r.after.makefiles, isSame); i >= 0 {
				now = r.after.makefiles[i]
			}
			if !slices.Contains(was.files, name) && !slices.Contains(now.files, name) {
				continue
			}
			if m == nil {
				m = was
				old = parseMake(c.Before.Read(name))
				attempt = parseMake(c.After.Read(name))
			}
			before, after := was.byKey(old), was.byKey(attempt)
			keys := maps.Clone(before)
			maps.Copy(keys, after)
			for _, key := range slices.Sorted(maps.Keys(keys)) {
				isCheck := was.checks[key] || key == "$(eval" ||
					strings.HasPrefix(key, "include ") && before[key] != nil
				a, b := meaning(before[key]), meaning(after[key])
				stale := isCheck && c.upToDate(key, was, now) && before[key] != nil
				if !stale && (a == b || !isCheck && !was.builds[key]) {
					continue
				}
				change.Gates = append(change.Gates, r.gate)
				labels.add(label(key))
				if stale {
					phony.add(key)
					if !slices.ContainsFunc(now.rulesFor(key), func(e *entry) bool { return e.value != "" }) {
						const format = "make skips %q, since a file or folder has that name; list it under .PHONY"
						change.Weakens = fmt.Sprintf(format, key)
					}
				}
				if isCheck && !c.sameButForLists(was.dir, meaning(c.carried(before[key], after[key], now)), b) {
					pins.add(key)
				}
			}
		}
	}
	change.What = strings.Join(slices.Sorted(maps.Keys(labels)), ", ")
	if len(pins)+len(phony) > 0 {
		change.Pinned = c.asBefore(name)
		if c.After.Has(name) {
			change.Pinned = &Version{Content: c.restore(m, pins, old, attempt)}
		}
		for _, target := range slices.Sorted(maps.Keys(phony)) {
			change.Pinned.Content += ".PHONY: " + target + "\n"
		}
	}
	c.report(change)
}

// upToDate reports whether make may newly take a target for a file that is already there.
func (c *comparison) upToDate(target string, was, now *makefile) bool {
	file := resolve(was.dir, target)
	return exists(c.After, file) && !now.phony(target) && (was.phony(target) || !exists(c.Before, file))
}

func label(key string) string {
	switch {
	case key == "$(eval" || strings.HasPrefix(key, "include "):
		return "its directives"
	case key[0] == '$':
		return "the variable " + key[1:]
	}
	return fmt.Sprintf("the recipe %q", key)
}

// carried returns the old entries brought up to date: they name the new places of moved tests, and have the build
// prerequisites that the attempt added.
func (c *comparison) carried(old, attempt []*entry, m *makefile) []*entry {
	var carried []*entry
	for i, e := range old {
		clone, offered := *e, meaning(attempt)
		clone.recipe = nil
		for _, line := range e.recipe {
			clone.recipe = append(clone.recipe, c.relocate(m.dir, line, offered))
		}
		if e.kind == variable || strings.Contains(e.value, "/") {
			clone.value = strings.TrimPrefix(c.relocate(m.dir, "= "+e.value, offered), "= ")
		}
		if e.kind == rule && i < len(attempt) {
			for needed := range strings.FieldsSeq(attempt[i].value) {
				if m.isBuild(needed) && !inList(clone.value, needed) {
					clone.value += " " + needed
				}
			}
		}
		if meaning([]*entry{&clone}) != meaning([]*entry{e}) {
			clone.source = fmt.Sprintf("%s %s %s\n", strings.Join(e.names, " "), cmp.Or(e.op, "="), clone.value)
			for _, line := range clone.recipe {
				if !conditional.MatchString(line) {
					clone.source += "\t"
				}
				clone.source += line + "\n"
			}
		}
		carried = append(carried, &clone)
	}
	return carried
}

// restore returns the attempt's file with the pinned entries as they were.
func (c *comparison) restore(m *makefile, pins set, old, attempt []*entry) string {
	pinOf := func(e *entry) string {
		keys := m.keys(e)
		if i := slices.IndexFunc(keys, func(key string) bool { return pins[key] }); i >= 0 {
			return keys[i]
		}
		return ""
	}
	// What the attempt builds is known only from its own rules.
	now := *m
	now.rules = slices.DeleteFunc(slices.Clone(attempt), func(e *entry) bool { return e.kind != rule })
	waiting, after := map[string][]*entry{}, m.byKey(attempt)
	var top, body, bottom strings.Builder
	for _, e := range old {
		if key := pinOf(e); key != "" {
			waiting[key] = append(waiting[key], e)
		}
	}
	for key, entries := range waiting {
		waiting[key] = c.carried(entries, after[key], &now)
	}
	for _, e := range attempt {
		key := pinOf(e)
		if queue := waiting[key]; key == "" {
			body.WriteString(e.source)
		} else if len(queue) > 0 && slices.Equal(queue[0].guards, e.guards) {
			body.WriteString(queue[0].source)
			waiting[key] = queue[1:]
		}
	}
	for _, key := range slices.Sorted(maps.Keys(waiting)) {
		for _, e := range waiting[key] {
			// A variable must be set before a rule's prerequisites use it.
			out := &bottom
			if e.kind == variable && after[key] == nil {
				out = &top
			}
			for _, guard := range e.guards {
				out.WriteString(guard + "\n")
			}
			out.WriteString(e.source + strings.Repeat("endif\n", len(e.guards)))
		}
	}
	return top.String() + body.String() + bottom.String()
}
