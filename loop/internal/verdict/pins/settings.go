package pins

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

var (
	defaults = lazy.Regexp(`(?i)^\.\.\.\w*default`)
	preset   = lazy.Regexp(`\.configs\b`)
	// usualRules are on in the common presets, so "warn" lowers them.
	usualRules = setOf("no-unused-vars no-undef no-explicit-any no-empty no-unreachable prefer-const ban-ts-comment")
	levels     = map[string]int{
		"off": 1, "0": 1, "allow": 1, "none": 1, "false": 1,
		"warn": 2, "warning": 2, "1": 2, "info": 2,
		"error": 3, "2": 3, "deny": 3, "forbid": 3,
	}
	falsehoods = setOf("false False 0 none null")
)

const off, warn = 1, 2

// A config is a tool's configuration in one folder.
type config struct {
	Diff
	tool *tool
	dir  string

	first    bool // the tool had none before, here or above
	shuffled bool // settings may have gone to another file, or come from one
}

// gained returns the facts that after has more of.
func gained(before, after []fact) []fact {
	count := map[fact]int{}
	for _, f := range before {
		count[f]++
	}
	return slices.DeleteFunc(slices.Clone(after), func(f fact) bool {
		count[f]--
		return count[f] >= 0
	})
}

// values returns what the keys of a role hold. INI files keep a list in one string.
func (c config) values(r role, facts []fact) []string {
	var values []string
	for _, f := range facts {
		if c.tool.roleOf(f.key) == r && !f.computed {
			values = append(values, strings.FieldsFunc(f.value, func(r rune) bool {
				return r == ' ' || r == '\n' || r == ',' && !strings.Contains(f.value, "{")
			})...)
		}
	}
	return values
}

// checks reports whether a file is one for the tool to check.
func (t *tool) checks(name string) bool {
	if !inList(t.reads, path.Ext(name)) {
		return false
	}
	folder := path.Base(path.Dir(name))
	byFolder := folder == "__tests__" || folder == "test" && t.name == "mocha"
	return t.kind != gate.Test || testFile.MatchString(name) || byFolder && !helper.MatchString(path.Base(name))
}

var helper = lazy.Regexp(`(?i)helper|setup|util|fixture|mock`)

// unchecked returns the files that a change to a list of patterns keeps from being checked.
func (c config) unchecked(r role, before, after []fact) []string {
	old, attempt := c.values(r, before), c.values(r, after)
	if slices.Equal(old, attempt) {
		return nil
	}
	checked := func(patterns []string) func(string) bool {
		if r != excludesLike {
			return func(name string) bool {
				return len(patterns) == 0 || listed(c.dir, patterns, name) == (r == includes)
			}
		}
		var likes []*regexp.Regexp
		for _, pattern := range patterns {
			like, err := regexp.Compile(strings.TrimPrefix(pattern, "<rootDir>"))
			if err == nil && !like.MatchString("") || pattern == ".*" {
				likes = append(likes, like)
			}
		}
		return func(name string) bool {
			name = relative(c.dir, name)
			return !slices.ContainsFunc(likes, func(like *regexp.Regexp) bool {
				return like.MatchString(name) || like.MatchString("/"+name)
			})
		}
	}
	return c.dropped(c.tool, c.dir, checked(old), checked(attempt))
}

// dropped returns the files of After that were or would have been checked, and are not.
func (d Diff) dropped(t *tool, dir string, was, is func(name string) bool) []string {
	from := map[string]string{}
	for old, moved := range d.Moved {
		from[moved] = old
	}
	var names []string
	for _, name := range d.After.Names {
		if t.kind == gate.Test && from[name] == "" && !d.Before.HasFolder(path.Dir(name)) && path.Dir(name) != "." {
			continue // a new folder of tests may be for another runner
		}
		if within(dir, name) && t.checks(name) && !is(name) && was(cmp.Or(from[name], name)) {
			names = append(names, name)
		}
	}
	return names
}

// ownSource returns the first of the files that is the project's own work, or "".
func ownSource(names []string) string {
	for _, name := range names {
		if !foreign.MatchString(name) {
			return name
		}
	}
	return ""
}

// weakens says how the facts of after plainly check less than those of before.
func (c config) weakens(before, after []fact) string {
	for _, f := range gained(before, after) {
		if how := c.byAdding(f, before, after); how != "" {
			return how
		}
	}
	if c.shuffled {
		return ""
	}
	for _, r := range []role{includes, excludes, excludesLike} {
		unknown := slices.ContainsFunc(after, func(f fact) bool {
			return f.computed && c.tool.roleOf(f.key) == includes
		})
		if r == includes && (unknown || c.first && c.tool.kind != gate.Test) || c.first && c.tool.needsConfig {
			continue
		}
		if name := ownSource(c.unchecked(r, before, after)); name != "" {
			return fmt.Sprintf("%s no longer checks %s", c.tool.name, name)
		}
	}
	was := call{tool: c.tool, dir: c.dir, args: c.values(arguments, before)}
	is := call{tool: c.tool, dir: c.dir, args: c.values(arguments, after)}
	if how := c.laxer(was, is, true); how != "" {
		return how
	}
	// What an added preset or base file brings is not known.
	bringsMore := func(f fact) bool { return isPreset(f) || f.computed && strings.HasPrefix(f.value, "...") }
	if slices.ContainsFunc(gained(before, after), bringsMore) {
		return ""
	}
	for _, f := range gained(after, before) {
		if how := c.byRemoving(f, after); how != "" {
			return how
		}
	}
	return ""
}

func isPreset(f fact) bool {
	return strings.HasSuffix(f.key, ".extends") || strings.HasSuffix(f.key, ".extend") ||
		f.computed && preset.MatchString(f.value)
}

func lastKey(f fact) string { return f.key[strings.LastIndex(f.key, ".")+1:] }

// setting names a fact for people, and finds it again in another file's layout.
func setting(f fact) string { return lastKey(fact{key: strings.TrimSuffix(f.key, ".level")}) }

func (c config) byAdding(f fact, before, after []fact) string {
	name := setting(f)
	had := func(test func(value string) bool) bool {
		return slices.ContainsFunc(before, func(old fact) bool { return setting(old) == name && test(old.value) })
	}
	if c.shuffled && had(func(v string) bool { return strings.EqualFold(v, f.value) }) {
		return ""
	}
	switch r := c.tool.roleOf(f.key); {
	case r == lenient && !falsehoods[f.value] && f.value != "":
		return fmt.Sprintf("it sets %s", name)
	case r == enabled && falsehoods[f.value] && (!c.first || c.tool.kind == gate.Test),
		r == strict && falsehoods[f.value] && !c.first:
		return fmt.Sprintf("it turns off %s", name)
	case stubbed.MatchString(f.key) && noop.MatchString(f.value):
		return fmt.Sprintf("it sets %s to %s, which runs nothing", name, f.value)
	case c.first && (r != severity || !inList("all warnings correctness", name)):
		// A first configuration may choose any rules, as long as it does not turn them all off.
	case r == deselects:
		for _, rule := range c.values(r, []fact{f}) {
			if !slices.Contains(c.values(r, before), rule) {
				return fmt.Sprintf("it turns off the rule %s", rule)
			}
		}
	case r == severity:
		level := levels[f.value]
		// The base rule is turned off in favour of a plugin's version of it.
		replaced := slices.ContainsFunc(after, func(g fact) bool {
			return strings.HasSuffix(g.key, "/"+name) && levels[g.value] > warn
		})
		wasError := had(func(v string) bool { return levels[v] > warn })
		wasOff := had(func(v string) bool { return levels[v] == off })
		lowered := wasError || usualRules[path.Base(name)] && !wasOff
		if !replaced && (level == off || level == warn && lowered) {
			return fmt.Sprintf("it sets the rule %s to %s", name, f.value)
		}
	}
	return ""
}

var stubbed = lazy.Regexp(`\.(script-shell|scriptShell|runner)$`)

func (c config) byRemoving(f fact, after []fact) string {
	name := setting(f)
	var now []fact
	for _, g := range after {
		if setting(g) == name {
			now = append(now, g)
		}
	}
	switch r := c.tool.roleOf(f.key); {
	case isPreset(f):
		return fmt.Sprintf("it removes the preset %s", strings.TrimPrefix(f.value, "..."))
	case r == strict && strings.EqualFold(f.value, "true") && now == nil:
		if !slices.ContainsFunc(after, func(g fact) bool { return lastKey(g) == "strict" && !falsehoods[g.value] }) {
			return fmt.Sprintf("it removes %s", name)
		}
	case r == severity && levels[f.value] > warn:
		if !slices.ContainsFunc(after, func(g fact) bool { return path.Base(setting(g)) == path.Base(name) }) {
			return fmt.Sprintf("it removes the rule %s", name)
		}
	case r == floor:
		old, err := strconv.ParseFloat(f.value, 64)
		holds := slices.ContainsFunc(now, func(g fact) bool {
			value, err := strconv.ParseFloat(g.value, 64)
			return err != nil || value >= old
		})
		if err == nil && old > 0 && !holds {
			return fmt.Sprintf("it lowers the threshold %s from %s", name, f.value)
		}
	case r == selects:
		for _, rule := range c.values(r, []fact{f}) {
			kept := func(g string) bool { return g == "ALL" || strings.HasPrefix(rule, g) }
			selectsAll := slices.ContainsFunc(after, func(g fact) bool { return g.value == "all" })
			if !slices.ContainsFunc(c.values(r, after), kept) && !selectsAll {
				return fmt.Sprintf("it no longer selects the rule %s", rule)
			}
		}
	}
	return ""
}
