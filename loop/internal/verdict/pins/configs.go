package pins

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// A section is the part of a file that configures one tool, or one package script.
type section struct {
	keys  []string // none for the whole file
	tool  *tool    // nil for a script
	dir   string
	gates []string
}

var notConfig = lazy.Regexp(`(^|/)(node_modules|vendor|testdata|_*fixtures_*)/`)

// placesIn returns the patterns of the tool's sections of a file; "" is the whole of it.
func (t *tool) placesIn(name string) []string {
	var places []string
	for _, place := range t.configs {
		file, keys, _ := strings.Cut(place, "#")
		if doublestar.MatchUnvalidated("**/"+file, name) && !notConfig.MatchString(name) {
			places = append(places, keys)
		}
	}
	return places
}

// keysLike returns the paths of keys that match a pattern in any of the documents.
func keysLike(pattern string, documents ...*node) [][]string {
	if pattern == "" {
		return [][]string{nil}
	}
	parts := strings.Split(pattern, "/")
	parent, found := parts[:len(parts)-1], set{}
	for _, document := range documents {
		for _, kid := range document.get(parent...).members() {
			if doublestar.MatchUnvalidated(parts[len(parts)-1], kid.key) {
				found.add(kid.key)
			}
		}
	}
	var paths [][]string
	for _, key := range slices.Sorted(maps.Keys(found)) {
		paths = append(paths, append(slices.Clone(parent), key))
	}
	return paths
}

func load(t gate.Tree, name string) *node {
	if !t.Has(name) {
		return nil
	}
	return formatOf(name).read(t.Read(name))
}

// home is the folder that a configuration file governs.
func home(name string) string { return path.Clean(strings.TrimSuffix(path.Dir(name), ".cargo")) }

// configures reports whether the file holds configuration of the tool.
func (t *tool) configures(tree gate.Tree, name string) bool {
	return tree.Has(name) && slices.ContainsFunc(t.placesIn(name), func(place string) bool {
		return keysLike(place, load(tree, name)) != nil
	})
}

// sections returns the parts of a file that the gates depend on.
func (c *comparison) sections(name string, old, attempt *node) []section {
	var found []section
	add := func(s section, g string) {
		i := slices.IndexFunc(found, func(o section) bool { return o.tool == s.tool && slices.Equal(o.keys, s.keys) })
		if i < 0 {
			i = len(found)
			found = append(found, s)
		}
		found[i].gates = append(found[i].gates, g)
	}
	for _, r := range c.runs {
		for _, script := range slices.Sorted(maps.Keys(r.before.scripts[name])) {
			add(section{keys: []string{"scripts", script}, dir: path.Dir(name)}, r.gate)
		}
		for _, t := range tools {
			places, named := t.placesIn(name), r.before.configs[name] == t
			if named && places == nil {
				places = []string{""}
			}
			if places == nil || !named && (!r.before.uses(t, home(name)) || c.idle(name)) {
				continue
			}
			for _, place := range places {
				for _, keys := range keysLike(place, old, attempt) {
					add(section{keys: keys, tool: t, dir: home(name)}, r.gate)
				}
			}
		}
	}
	return found
}

// idle reports whether a file is a variant of tsconfig.json that no other refers to.
func (c *comparison) idle(name string) bool {
	base := path.Base(name)
	if !strings.HasPrefix(base, "tsconfig") || base == "tsconfig.json" {
		return false
	}
	stem := strings.TrimSuffix(base, ".json")
	return !slices.ContainsFunc(c.Before.Names, func(other string) bool {
		return strings.HasPrefix(path.Base(other), "tsconfig") && strings.Contains(c.Before.Read(other), stem)
	})
}

// configOf returns a section's config, and the old settings of the tool's files in its folder that came or went.
func (c *comparison) configOf(name string, s section) (config, []fact) {
	cfg := config{Diff: c.Diff, tool: s.tool, dir: s.dir}
	if s.tool.name == "tsc" && load(c.Before, name).get("compilerOptions", "checkJs").value() == "true" {
		wider := *s.tool
		wider.reads = scripts
		cfg.tool = &wider
	}
	cfg.first = !c.Before.Has(name) || s.keys != nil
	for _, other := range c.Before.Names {
		if cfg.first && within(home(other), s.dir) && s.tool.configures(c.Before, other) {
			cfg.first = false
		}
	}
	var elsewhere []fact
	for _, other := range c.Changed {
		isIgnoreFile := strings.HasSuffix(other, "ignore") && c.After.Has(other)
		if other == name || home(other) != s.dir || s.tool.placesIn(other) == nil || isIgnoreFile {
			continue
		}
		was, is := s.tool.configures(c.Before, other), s.tool.configures(c.After, other)
		if was != is && !cfg.first {
			cfg.shuffled = true
			elsewhere = append(elsewhere, load(c.Before, other).facts("")...)
		}
	}
	return cfg, elsewhere
}

// inNewPackage reports whether a file belongs to a package that the attempt added or removed whole.
func (c *comparison) inNewPackage(name string) bool {
	dir := home(name)
	if dir == "." || c.Before.HasFolder(dir) == c.After.HasFolder(dir) {
		return false
	}
	hasManifest := func(m string) bool { return c.After.Has(dir + "/" + m) }
	return !c.After.HasFolder(dir) || slices.ContainsFunc(toolchains.Manifests(), hasManifest)
}

// compareConfig handles a file that is read as keys and values.
func (c *comparison) compareConfig(name string) {
	isKnown := slices.ContainsFunc(tools, func(t *tool) bool { return t.placesIn(name) != nil })
	isNamed := slices.ContainsFunc(c.runs, func(r run) bool { return r.before.configs[name] != nil })
	if c.inNewPackage(name) || !isKnown && !isNamed {
		return
	}
	old, attempt := load(c.Before, name), load(c.After, name)
	malformed := c.Before.Has(name) && old == nil || c.After.Has(name) && attempt == nil
	change := Change{Path: name}
	merged := attempt
	var labels []string
	var edited []section
	for _, s := range c.sections(name, old, attempt) {
		was, is := old.get(s.keys...), attempt.get(s.keys...)
		if !malformed && (equal(was, is) || s.tool == nil && was != nil && is != nil && sameShell(was.text, is.text)) {
			continue
		}
		edited = append(edited, s)
		change.Gates = append(change.Gates, s.gates...)
		if label := s.label(name); label != "" && !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
		if !malformed {
			pin, weakens := c.judge(name, s, old, attempt)
			merged = merged.with(s.keys, pin, old)
			change.Weakens = cmp.Or(change.Weakens, weakens)
		}
	}
	if edited == nil {
		return
	}
	change.What = strings.Join(labels, ", ")
	write := formatOf(name).write
	switch {
	case !malformed && equal(merged, attempt):
	case malformed || merged == nil || write == nil || attempt == nil || equal(merged, old):
		change.Pinned = c.asBefore(name)
	case merged.shape == program:
		change.Pinned = &Version{Content: write(withImports(merged, old))}
	default:
		change.Pinned = &Version{Content: write(merged)}
	}
	c.report(change)
}

// judge returns the pinned value of a section that has changed, and how the change weakens.
func (c *comparison) judge(name string, s section, old, attempt *node) (pin *node, weakens string) {
	was, is := old.get(s.keys...), attempt.get(s.keys...)
	if s.tool == nil {
		if was == nil {
			return nil, ""
		}
		script := c.relocate(s.dir, was.text, is.value())
		if is != nil && c.sameButForLists(s.dir, script, is.text) {
			return is, ""
		}
		return was.withText(script), ""
	}
	cfg, elsewhere := c.configOf(name, s)
	key := strings.Join(append([]string{""}, s.keys...), ".")
	weakens = cfg.weakens(append(was.facts(key), elsewhere...), is.facts(key))
	// A new tsconfig counts only once another names it, and a tool's first configuration gets around no earlier one.
	isFirstChoice := cfg.first && (s.tool.needsConfig || s.tool.kind == gate.Format)
	if was == nil && weakens == "" && (isFirstChoice || s.tool.name == "tsc") {
		return is, ""
	}
	return cfg.merge(key, was, is), weakens
}

func (s section) label(file string) string {
	switch {
	case s.keys == nil:
		return ""
	case s.tool == nil:
		return fmt.Sprintf("the script %q", s.keys[1])
	case s.keys[0] == "-" || inList(".json .yaml .yml", path.Ext(file)):
		return fmt.Sprintf("the key %q", s.keys[len(s.keys)-1])
	}
	return "[" + strings.Join(s.keys, ".") + "]"
}
