package pins

import (
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

type entryKind int

const (
	filler entryKind = iota // blank lines, comments and conditionals
	variable
	rule
	include
	directive // anything else, such as $(eval ...)
)

// An entry is one statement of a Makefile.
type entry struct {
	kind   entryKind
	names  []string // the variable, the targets or the included files, not expanded
	op     string
	value  string // a variable's value or a rule's prerequisites
	recipe []string
	guards []string // the conditionals around it
	source string
}

var (
	assignment  = lazy.Regexp(`^(?:(?:export|override)\s+)*([^\s:=#]+?)\s*(:{0,3}=|[+?!]=)\s*(.*)`)
	definition  = lazy.Regexp(`^(?:(?:export|override)\s+)*define\s+([^\s:=]+)`)
	ruleLine    = lazy.Regexp(`^((?:\$\([^)]*\)|[^:=#])+)(::?)([^;]*)(?:;(.*))?`)
	conditional = lazy.Regexp(`^(ifn?eq|ifn?def|else|endif)\b`)
	includeLine = lazy.Regexp(`^[-s]?include\s+(.*)`)
	reference   = lazy.Regexp(`\$\$|\$[({]([\w.-]+)(?::([^=(){}]*)=([^(){}]*))?[)}]|\$[@<^]`)
	continued   = lazy.Regexp(`\\\r?\n\s*`)
)

// logicalLines keeps a line together with its continuations, and a define with its body.
func logicalLines(source string) []string {
	var lines []string
	open, defining := false, false
	for line := range strings.Lines(source) {
		if !open && !defining {
			lines = append(lines, "")
		}
		lines[len(lines)-1] += strings.TrimSuffix(line, "\n") + "\n"
		open = strings.HasSuffix(strings.TrimRight(line, "\r\n"), `\`)
		defining = definition.MatchString(line) || defining && !strings.HasPrefix(line, "endef")
	}
	return lines
}

// parseMake returns entries whose sources add up to the file.
func parseMake(source string) []*entry {
	var entries []*entry
	var guards []string
	lines := logicalLines(source)
	current := -1 // the index of the rule that takes recipe lines
	inner := 0    // the conditionals that are open inside its recipe
	for i, raw := range lines {
		line := strings.TrimSpace(continued.ReplaceAllString(raw, " "))
		word := conditional.FindString(line)
		opens := strings.HasPrefix(word, "if")
		opensRecipe := opens && i+1 < len(lines) && lines[i+1][0] == '\t'
		if current >= 0 && (raw[0] == '\t' || word != "" && inner > 0 || opensRecipe) {
			r := entries[current]
			for _, between := range entries[current+1:] {
				r.source += between.source
			}
			entries = entries[:current+1]
			r.source += raw
			if line != "" && line[0] != '#' {
				r.recipe = append(r.recipe, line)
			}
			if raw[0] != '\t' && opens {
				inner++
			} else if raw[0] != '\t' && word == "endif" {
				inner--
			}
			continue
		}
		e := parseEntry(raw, line)
		switch {
		case opens:
			guards = append(slices.Clone(guards), line)
		case word == "else" && len(guards) > 0:
			guards = append(slices.Clone(guards[:len(guards)-1]), guards[len(guards)-1]+"\n"+line)
		case word == "endif" && len(guards) > 0:
			guards = guards[:len(guards)-1]
		}
		e.guards = guards
		if e.kind == rule {
			current = len(entries)
		} else if e.kind != filler || word != "" {
			current = -1
		}
		entries = append(entries, e)
	}
	return entries
}

func parseEntry(raw, line string) *entry {
	e := &entry{source: raw}
	code, _, _ := strings.Cut(line, "#")
	code = strings.TrimSpace(code)
	if code == "" || conditional.MatchString(code) {
		return e
	}
	if m := definition.FindStringSubmatch(code); m != nil {
		_, body, _ := strings.Cut(raw, "\n")
		e.kind = variable
		e.names = m[1:]
		e.value = strings.TrimSuffix(strings.TrimSpace(body), "endef")
	} else if m := assignment.FindStringSubmatch(code); m != nil {
		e.kind = variable
		e.names = m[1:2]
		e.op = m[2]
		e.value = m[3]
	} else if m := includeLine.FindStringSubmatch(code); m != nil {
		e.kind = include
		e.names = strings.Fields(m[1])
	} else if m := ruleLine.FindStringSubmatch(code); m != nil {
		e.kind = rule
		e.names = strings.Fields(m[1])
		e.op = m[2]
		e.value = strings.TrimSpace(m[3])
		if m[4] != "" {
			e.recipe = []string{strings.TrimSpace(m[4])}
		}
	} else {
		e.kind = directive
		e.names = []string{code}
		e.value = code
	}
	return e
}

// A makefile is all that one run of make reads, and what of it the goals need.
type makefile struct {
	dir        string
	candidates []string // the files that make tries, in order
	files      []string // those that it read
	vars       map[string]string
	rules      []*entry

	// Checks are the targets and variables that decide what is checked. Builds
	// only make what is checked, so they have to follow the code.
	checks, builds set
}

func (m *makefile) read(tree gate.Tree, name string) {
	if !tree.Has(name) || slices.Contains(m.files, name) {
		return
	}
	m.files = append(m.files, name)
	for _, e := range parseMake(tree.Read(name)) {
		switch e.kind {
		case variable:
			if old, isSet := m.vars[e.names[0]]; e.op == "+=" {
				m.vars[e.names[0]] = old + " " + e.value
			} else if e.op != "?=" || !isSet {
				m.vars[e.names[0]] = e.value
			}
		case rule:
			e.source = name // from here on, only where it came from matters
			m.rules = append(m.rules, e)
		case include:
			for pattern := range strings.FieldsSeq(m.expand(strings.Join(e.names, " "), set{}, 0)) {
				for _, other := range tree.Names {
					if ok, _ := path.Match(resolve(m.dir, pattern), other); ok {
						m.read(tree, other)
					}
				}
			}
		}
	}
}

// expand replaces variables and notes their names in used. A call of a function is left as it is.
func (m *makefile) expand(text string, used set, depth int) string {
	size := 0
	return reference.ReplaceAllStringFunc(text, func(ref string) string {
		parts := reference.FindStringSubmatch(ref)
		if parts[1] == "" {
			return strings.Replace(ref, "$$", "$", 1)
		}
		key := "$" + parts[1]
		if used[key+" open"] || depth > 6 || size > maxWord {
			return ""
		}
		used[key] = true
		used[key+" open"] = true // while it is expanded, in case it refers to itself
		value := m.expand(m.vars[parts[1]], used, depth+1)
		delete(used, key+" open")
		size += len(value) + 64
		if parts[2] != "" {
			from, to := strings.TrimPrefix(parts[2], "%"), strings.TrimPrefix(parts[3], "%")
			value = strings.ReplaceAll(value+" ", from+" ", to+" ")
		}
		return value
	})
}

// rulesFor returns the rules that name a target.
func (m *makefile) rulesFor(target string) []*entry {
	var found []*entry
	for _, r := range m.rules {
		if slices.Contains(m.targets(r), target) {
			found = append(found, r)
		}
	}
	return found
}

func (m *makefile) targets(r *entry) []string {
	if joined := strings.Join(r.names, " "); strings.Contains(joined, "$") {
		return strings.Fields(m.expand(joined, set{}, 0))
	}
	return r.names
}

func (m *makefile) phony(target string) bool {
	return slices.ContainsFunc(m.rulesFor(".PHONY"), func(r *entry) bool {
		return inList(m.expand(r.value, set{}, 0), target)
	})
}

var producing = lazy.Regexp(`\$@|\s-o\s*\S`)

// isBuild reports whether a target makes something rather than checks it.
func (m *makefile) isBuild(target string) bool {
	if checkName.MatchString(target) && !strings.ContainsAny(target, "._-") {
		return false
	}
	if inList("all build", target) {
		return true
	}
	produces := func(r *entry) bool { return producing.MatchString(strings.Join(r.recipe, "\n")) }
	return !m.phony(target) && (strings.ContainsAny(target, "./") || slices.ContainsFunc(m.rulesFor(target), produces))
}

var (
	ignoresErrors = lazy.Regexp(`(^|\s)(-?[a-z]*[intq][a-z]*|--ignore-errors|--dry-run|--just-print|--touch)(\s|$)`)
	makeFunction  = lazy.Regexp(`\$[({](call|foreach|if|eval)\s`)
)

// make follows a run of make.
func (s *shell) make(args []string, masked bool) {
	m := &makefile{
		dir:    s.dir,
		vars:   map[string]string{"MAKE": "make", "CC": "cc", "CXX": "c++"},
		checks: set{},
		builds: set{},
	}
	m.checks.add("$SHELL", "$.SHELLFLAGS", "$MAKEFLAGS", "$.RECIPEPREFIX", "$PATH", ".IGNORE", ".ONESHELL")
	names := []string{"GNUmakefile", "makefile", "Makefile"}
	var goals, overrides []string
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "-C" && i+1 < len(args):
			i++
			m.dir = resolve(m.dir, args[i])
		case arg == "-f" && i+1 < len(args):
			i++
			names = args[i : i+1]
		case strings.HasPrefix(arg, "-"):
			masked = masked || ignoresErrors.MatchString(arg)
		case strings.Contains(arg, "="):
			overrides = append(overrides, arg)
		case !literal.MatchString(arg):
			goals = append(goals, arg)
		}
	}
	for _, name := range names {
		if m.files == nil {
			m.candidates = append(m.candidates, resolve(m.dir, name))
			m.read(s.tree, resolve(m.dir, name))
		}
	}
	for _, override := range overrides {
		name, value, _ := strings.Cut(override, "=")
		m.vars[name] = value
	}
	if goals == nil {
		m.checks.add("$.DEFAULT_GOAL")
		goals = strings.Fields(m.vars[".DEFAULT_GOAL"])
		canBeDefault := func(r *entry) bool { return len(r.names) > 0 && !strings.ContainsAny(r.names[0], ".%") }
		if i := slices.IndexFunc(m.rules, canBeDefault); i >= 0 && len(goals) == 0 {
			goals = m.targets(m.rules[i])
		}
	}
	s.makefiles = append(s.makefiles, m)
	s.steps += len(m.rules) // a make that calls itself reads them again each time
	masked = masked || ignoresErrors.MatchString(m.vars["MAKEFLAGS"]) || noop.MatchString(m.vars["SHELL"])
	for _, goal := range goals {
		s.target(m, goal, m.checks, masked)
	}
}

func (s *shell) target(m *makefile, target string, used set, masked bool) {
	if m.checks[target] || m.builds[target] || !s.enter() {
		return
	}
	defer s.leave()
	used.add(target)
	var recipes []*entry
	for _, r := range m.rulesFor(target) {
		if assignment.MatchString(r.value) {
			continue
		}
		for needed := range strings.FieldsSeq(m.expand(r.value, m.builds, 0)) {
			if m.isBuild(needed) {
				s.target(m, needed, m.builds, masked)
			} else if m.rulesFor(needed) != nil {
				s.target(m, needed, m.checks, masked)
			}
		}
		if r.op == "::" {
			recipes = append(recipes, r)
		} else if r.recipe != nil {
			recipes = []*entry{r} // the last one overrides
		}
	}
	ignoresTarget := func(r *entry) bool { return r.value == "" || inList(r.value, target) }
	masked = masked || slices.ContainsFunc(m.rulesFor(".IGNORE"), ignoresTarget)
	for _, r := range recipes {
		lines := slices.DeleteFunc(slices.Clone(r.recipe), conditional.MatchString)
		for i, line := range lines {
			line = m.expand(line, used, 0)
			s.unread = s.unread || makeFunction.MatchString(line)
			command := strings.TrimLeft(line, "@+- \t")
			sub := s.child(m.dir, r.source)
			sub.options(strings.Fields(m.vars["SHELL"] + " " + m.vars[".SHELLFLAGS"]))
			// With .ONESHELL, only the last line's status counts, unless the shell stops at an error.
			stopsAtError := sub.errexit || strings.HasPrefix(strings.TrimLeft(lines[0], "@"), "set -e")
			lost := m.rulesFor(".ONESHELL") != nil && !stopsAtError && i < len(lines)-1
			ignored := strings.Contains(line[:len(line)-len(command)], "-")
			sub.run(strings.ReplaceAll(command, "$@", target), masked || lost || ignored)
		}
	}
}
