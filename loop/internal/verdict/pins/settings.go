package pins

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
)

var (
	// foreign matches the files that are not the project's own work.
	foreign = lazy.Regexp(`(^|/)(node_modules|vendor|third_party|testdata|_*fixtures_*|_*generated_*|` +
		`migrations|dist)/|\.(min|gen|generated|pb)\.\w+$|_pb2\.py$`)
	// describes matches the keys that tell a tool about the project, and not how strict to be.
	describes = lazy.Regexp(`(^|\.)(languageOptions|globals|env|parser\w*|settings|plugins|\$schema|` +
		`paths|baseUrl|lib|types|typeRoots|target|jsx\w*|module\w+|rootDirs?|outDir|references|resolveJsonModule|` +
		`esModuleInterop|allow(Js|\w+Imports|\w+Extensions)|\w*Decorator\w*|declaration\w*|sourceMap|composite|` +
		`incremental|transform\w*|testEnvironment\w*|extensionsToTreatAsEsm|preset|resolve|alias|environment\w*|` +
		`server|webServer|css|define|esbuild|optimizeDeps|extension|loader|pythonpath|markers|asyncio_\w+|log_\w+|` +
		`minversion|DJANGO_SETTINGS_MODULE|src|(target|python).version|known-[\w-]+|builtins|mypy_path|` +
		`namespace_packages|explicit_package_bases|extraPaths|venv\w*|timeout|go|local-prefixes|edition|linker|` +
		`source-path|external-sources|ignore_missing_imports|follow_untyped_imports)(\.|$)|` +
		`compilerOptions\.module$|^bin\.(name|path)$`)
	// tableStart matches the start of a table of TOML or a section of INI.
	tableStart = lazy.Regexp(`(?m)^\[`)
)

// sectionsOf returns a checker's sections of a file, where "" is the whole of it.
func sectionsOf(checker *toolchains.Checker, name string) []string {
	var sections []string
	for _, pattern := range checker.Settings {
		file, section, _ := strings.Cut(pattern, "#")
		if doublestar.MatchUnvalidated("**/"+file, name) && !foreign.MatchString(name) {
			sections = append(sections, section)
		}
	}
	return sections
}

// home returns the folder that a file of settings governs.
func home(name string) string { return path.Clean(strings.TrimSuffix(path.Dir(name), ".cargo")) }

// isInNewOrRemovedPackage reports whether a file belongs to a package that the attempt added or removed whole.
func (c *comparison) isInNewOrRemovedPackage(name string) bool {
	dir := home(name)
	if dir == "." || c.Before.HasFolder(dir) == c.After.HasFolder(dir) {
		return false
	}
	isManifest := func(manifest string) bool { return c.After.Has(dir+"/"+manifest) || c.Before.Has(dir+"/"+manifest) }
	return slices.ContainsFunc(toolchains.Manifests(), isManifest)
}

// checkerRuns returns the runs of a gate's checkers. If it starts none that is known, any of its kind may be behind it.
func (d *definition) checkerRuns() []run {
	runs := slices.DeleteFunc(slices.Clone(d.runs), func(r run) bool { return r.checker == nil })
	if slices.ContainsFunc(runs, func(r run) bool { return hasKind(r.checker) }) {
		return runs
	}
	for _, checker := range toolchains.Checkers() {
		if hasKind(checker) && checker.Kind == d.gate.Kind() {
			runs = append(runs, run{place: place{dir: path.Clean(d.gate.Dir)}, checker: checker})
		}
	}
	return runs
}

// isNamedSettings reports whether a run's flags, or the settings that it finds by itself, name a file of more settings.
func (c *comparison) isNamedSettings(r run, name string) bool {
	if len(r.checker.Settings) == 0 || !hasKind(r.checker) || !settingsName.MatchString(path.Base(name)) {
		return false
	}
	for i, arg := range r.args {
		_, value, isJoined := strings.Cut(arg, "=")
		if isJoined && path.Join(r.dir, value) == name ||
			i > 0 && takesPath.MatchString(r.args[i-1]) && path.Join(r.dir, arg) == name {
			return true
		}
	}
	return slices.ContainsFunc(c.Before.Names, func(other string) bool {
		return strings.Contains(other, ".") && path.Ext(other) == path.Ext(name) &&
			slices.Contains(sectionsOf(r.checker, other), "") &&
			slices.ContainsFunc(factsIn(c.Before, other, ""), func(f fact) bool {
				file := path.Join(path.Dir(other), f.value)
				return inList("extends extend path", f.name()) && (file == name || file+".json" == name)
			})
	})
}

var settingsName = lazy.Regexp(`config|rc$|^\.\w+ignore$|\.(json|ya?ml|toml|ini|cfg)$`)

// compareSettings reports a changed file if it holds settings of one of a gate's checkers.
func (c *comparison) compareSettings(old *definition, name string) {
	if c.isInNewOrRemovedPackage(name) {
		return
	}
	for _, r := range old.checkerRuns() {
		sections := sectionsOf(r.checker, name)
		if sections == nil && c.isNamedSettings(r, name) {
			sections = []string{""}
		} else if !within(r.dir, home(name)) && !within(home(name), r.dir) {
			continue
		}
		for _, section := range sections {
			was, is := factsIn(c.Before, name, section), factsIn(c.After, name, section)
			if section != "" && slices.Equal(was, is) {
				continue
			}
			edit := c.settingsEdit(r.checker, home(name))
			edit.own, edit.lost = is, was
			edit.before = slices.Concat(edit.before, was, flagFacts(r.args))
			edit.after = append(edit.after, is...)
			heirs := slices.DeleteFunc(c.checkersAfter(), func(heir run) bool { return heir.checker != r.checker })
			for _, heir := range heirs {
				edit.after = append(edit.after, flagFacts(heir.args)...)
			}
			change := Change{Path: name, What: label(name, section), IsSettings: true, Doubt: c.upgradeOf(r.checker)}
			if change.Doubt == "" && len(heirs) > 0 {
				change.Weakens = edit.weakens()
			}
			describing, others := edit.count()
			isFirstChoice := edit.isFirst && (r.checker.NeedsSettings || r.checker.Kind == gate.Format)
			if change.Weakens != "" || !isFirstChoice && (others > 0 || describing == 0) {
				change.Pinned = c.withOldSections(name, section)
			}
			if describing > 0 {
				change.Doubt = cmp.Or(change.Doubt, "it lacks settings that the new code may need")
			}
			c.report(old, change)
		}
	}
}

func (c *comparison) checkersAfter() []run {
	var runs []run
	for _, d := range c.after {
		runs = append(runs, d.checkerRuns()...)
	}
	return runs
}

// settingsEdit gathers all of a checker's settings that hold in a folder, so that one which has moved is seen to stay.
func (c *comparison) settingsEdit(checker *toolchains.Checker, dir string) settingsEdit {
	e := settingsEdit{checker: checker, dir: dir, files: c.After, isFirst: true}
	for _, name := range slices.Concat(c.Before.Names, c.Changed) {
		if !settingsName.MatchString(path.Base(name)) && name != "go.work" || !within(home(name), dir) {
			continue
		}
		for _, section := range sectionsOf(checker, name) {
			was := factsIn(c.Before, name, section)
			e.isFirst = e.isFirst && len(was) == 0 && (section != "" || !c.Before.Has(name))
			e.before = append(e.before, was...)
			e.after = append(e.after, factsIn(c.After, name, section)...)
		}
	}
	return e
}

// upgradeOf says so if the attempt changes or removes the version of a checker, or of a plugin of it.
func (c *comparison) upgradeOf(checker *toolchains.Checker) string {
	name := cmp.Or(checker.Package, checker.Name)
	version := regexp.MustCompile(`\b` + regexp.QuoteMeta(name) +
		`(-[\w-]+)?("?: *"| *= *"| v| *[=<>~]=)[\^~>=]*\d[\w.]*`)
	var before, after []string
	for _, file := range c.Changed {
		if slices.Contains(toolchains.Manifests(), path.Base(file)) || strings.Contains(file, "requirements") {
			before = append(before, version.FindAllString(c.Before.Read(file), -1)...)
			after = append(after, version.FindAllString(c.After.Read(file), -1)...)
		}
	}
	if len(without(before, after)) == 0 {
		return ""
	}
	return "it was written for another version of " + name + " or its plugins"
}

func label(file, section string) string {
	switch {
	case section == "" || strings.ContainsAny(section, "*{"):
		return ""
	case inList(".json .yaml .yml", path.Ext(file)):
		return fmt.Sprintf("the key %q", section)
	}
	return "[" + strings.ReplaceAll(section, "/", ".") + "]"
}

// withOldSections returns a file as it was. A shared one keeps its new tables, such as those of dependencies, where
// they hold no checker's settings.
func (c *comparison) withOldSections(name, section string) *Version {
	if section == "" || !c.Before.Has(name) || path.Ext(name) != ".toml" {
		return c.asBefore(name)
	}
	tables := func(source string, ofCheckers bool) string {
		all := strings.Split(tableStart.ReplaceAllString(source+"\n", "\x00["), "\x00")
		return strings.Join(slices.DeleteFunc(all, func(table string) bool {
			return holdsSettings(name, factsOf(table)) != ofCheckers
		}), "")
	}
	return &Version{Content: tables(c.After.Read(name), false) + tables(c.Before.Read(name), true)}
}

// holdsSettings reports whether any of the facts from a shared file is a checker's.
func holdsSettings(name string, facts []fact) bool {
	return slices.ContainsFunc(toolchains.Checkers(), func(checker *toolchains.Checker) bool {
		return slices.ContainsFunc(sectionsOf(checker, name), func(section string) bool {
			return len(inSection(slices.Clone(facts), section)) > 0
		})
	})
}

// withOldKeys returns a package.json with its old scripts and checkers' settings, in its new order and indentation.
func withOldKeys(name, was, is string) string {
	if !gjson.Valid(is) {
		return was
	}
	isPinned := func(key string) bool { return key == "scripts" || holdsSettings(name, []fact{{key: key}}) }
	old, now := gjson.Parse(was).Map(), gjson.Parse(is).Map()
	var members []string
	for key, value := range gjson.Parse(is).ForEach {
		if isPinned(key.Str) {
			value = old[key.Str]
		}
		if value.Exists() {
			members = append(members, key.Raw+": "+value.Raw)
		}
	}
	for key, value := range gjson.Parse(was).ForEach {
		if isPinned(key.Str) && !now[key.Str].Exists() {
			members = append(members, key.Raw+": "+value.Raw)
		}
	}
	start, _, _ := strings.Cut(is, `"`)
	indent := "\n" + start[len(strings.TrimRight(start, " \t")):]
	return "{" + indent + strings.Join(members, ","+indent) + "\n}\n"
}
