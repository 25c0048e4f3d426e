package pins

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
)

const (
	thresholds = `lines|branches|functions|statements|(cov-)?fail.under`
	strictKeys = `strict([A-Z]\w*|_optional|_equality)?|xfail_strict|alwaysStrict|checkJs|` +
		`no(Implicit|Unused|Unchecked|Fallthrough)\w+|exactOptionalPropertyTypes|disallow.[\w-]+|check.untyped.defs|` +
		`warn.return.any|check-coverage|error-on-warnings|Werror`
	// usualRules are errors in the common presets, so "warn" lowers them.
	usualRules     = "no-unused-vars no-undef no-explicit-any no-empty no-unreachable prefer-const ban-ts-comment"
	noLongerChecks = " no longer checks "
)

// setting compiles a pattern for the end of a fact's key and its value, as in "strict=true".
func setting(pattern string) lazy.Pattern { return lazy.Regexp(`(^|\.)(` + pattern + `)$`) }

// These are the settings that make a tool check less when they are added.
var (
	lenient = setting(`(ignore.errors|noCheck|requirePragma|disable_all_formatting|disable-all|exit-zero|no-eslintrc|` +
		`no-config-lookup|no-strict-optional|allow-untyped-defs|errors-only|fix-only|no-cov|cap-lints|new|` +
		`dangerouslyIgnoreUnhandledErrors|pass-on-failing-test-suite)=(?i:true)|new-from-rev=.+|` +
		`(runner|script-?[sS]hell)=(.*/)?(true|echo|:)`)
	turnedOff = setting(`(` + strictKeys + `|(linter|formatter)\.enabled|recommended|autotests|doctest|` +
		`lib\.(test|harness)|run\.tests|issues-exit-code|linters\.default)=(?i:false|0|none)`)
	ruleOff     = setting(`(rules|lints)\..+=(off|0|allow)|(report[A-Z]\w+|typeCheckingMode)=(none|false|off)`)
	ruleWarns   = setting(`rules\..+=(warn|1)`)
	ruleIgnored = setting(`((extend.)?ignore|.*per.file.ignores.*)=(\S+:)?[A-Z]+\d*(,.*)?|` +
		`(disable|disable.error.code)=.+`)
)

// These are the settings that make a tool check less when they are removed.
var (
	strict       = setting(`(` + strictKeys + `)=(?i:true)`)
	ruleFails    = setting(`(rules|lints)\..+=(error|2|deny|forbid)`)
	ruleSelected = setting(`((extend.)?select|enable)=.+`)
	preset       = lazy.Regexp(`(^|\.)extends?=|=.*\.configs\b|=\.\.\.|^version=`)
	floor        = setting(`(` + thresholds + `)=[\d.]+`)
	ceiling      = setting(`max-warnings=\d+`)
)

// These are the keys that say which files a tool checks.
var (
	includes = setting(`(includes?|files|use|workspaces|packages|members|testpaths|roots|testMatch)=.+`)
	packages = setting(`(use|workspaces|packages|members)=.+`)
	excludes = setting(`((extend.)?exclude|ignores?|ignore-?[pP]atterns?|eslintIgnore|exclusions\.paths|` +
		`(skip|exclude)-(dirs|files))=.+`)
)

// A settingsEdit is what an attempt did to the settings of one checker, in one file or command.
type settingsEdit struct {
	checker *toolchains.Checker
	dir     string
	files   gate.Tree // the attempt's
	// lost and own are the old and the new facts of that file or command.
	lost, own []fact
	// before and after are the old and the new facts from everywhere that the checker looks.
	before, after []fact
	isFirst       bool // the checker had no settings
}

// weakens says how the edit plainly makes the checker check less, or returns "".
func (e settingsEdit) weakens() string {
	var gained []fact
	for _, f := range e.own {
		isSame := func(old fact) bool { return spelling(old) == spelling(f) }
		if !slices.ContainsFunc(e.before, isSame) {
			gained = append(gained, f)
		}
	}
	// What a new preset or base file brings is not known.
	hasNewPreset := len(matching(without(e.after, e.before), preset)) > 0
	for _, f := range gained {
		if how := e.byAdding(f, hasNewPreset); how != "" {
			return how
		}
	}
	for _, name := range e.unchecked() {
		if toolchains.IsSource(e.files, name) && (!e.isFirst || !e.checker.NeedsSettings) {
			return e.checker.Name + noLongerChecks + name
		}
	}
	for _, f := range without(e.lost, e.own) {
		if how := e.byRemoving(f); how != "" && !hasNewPreset {
			return how
		}
	}
	return ""
}

// spelling writes a fact in the same way wherever it stands.
func spelling(f fact) string {
	name := strings.TrimPrefix(strings.ReplaceAll(f.name(), "_", "-"), "extend-")
	if ruleIgnored.MatchString(f.String()) {
		name = "ignore"
	}
	return strings.ToLower(name + "=" + strings.NewReplacer("off", "0", "warn", "1").Replace(f.value))
}

func matching(facts []fact, pattern lazy.Pattern) []fact {
	return slices.DeleteFunc(slices.Clone(facts), func(f fact) bool { return !pattern.MatchString(f.String()) })
}

// named returns the facts of a setting, or of a plugin's version of it.
func named(facts []fact, name string) []fact {
	return slices.DeleteFunc(slices.Clone(facts), func(f fact) bool { return path.Base(f.name()) != path.Base(name) })
}

// selects reports whether the facts turn on a rule, or a group that has it.
func selects(facts []fact, rule string) bool {
	return slices.ContainsFunc(facts, func(f fact) bool {
		isAll := strings.EqualFold(f.value, "all") && (ruleSelected.MatchString(f.String()) || f.name() == "default")
		return isAll || ruleSelected.MatchString(f.String()) && strings.HasPrefix(rule, f.value)
	})
}

func (e settingsEdit) byAdding(f fact, hasNewPreset bool) string {
	text, name := f.String(), f.name()
	switch {
	case lenient.MatchString(text), text == "quiet=true" && e.checker.Name == "eslint":
		return fmt.Sprintf("it sets %s to %s", name, f.value)
	case turnedOff.MatchString(text) && (!e.isFirst || e.checker.Kind == gate.Test):
		return "it turns off " + name
	case hasNewPreset, e.isFirst && !inList("all warnings correctness", name):
		// Whoever brings a set of rules may choose among them.
	case ruleIgnored.MatchString(text) && (selects(e.before, f.value) || !selects(e.after, f.value)):
		return "it turns off the rule " + f.value
	case ruleOff.MatchString(text), ruleWarns.MatchString(text):
		isPluginsNow := slices.ContainsFunc(matching(named(e.after, name), ruleFails), func(other fact) bool {
			return other.name() != name
		})
		wasError := len(matching(named(e.before, name), ruleFails)) > 0 ||
			inList(usualRules, path.Base(name)) && len(named(e.before, name)) == 0
		if !isPluginsNow && (wasError || ruleOff.MatchString(text)) {
			return fmt.Sprintf("it sets the rule %s to %s", name, f.value)
		}
	}
	return ""
}

func (e settingsEdit) byRemoving(f fact) string {
	text, name := f.String(), f.name()
	now := named(e.after, name)
	old, _ := strconv.ParseFloat(f.value, 64)
	holds := func(others []fact, isAsStrict func(value float64) bool) bool {
		return slices.ContainsFunc(others, func(other fact) bool {
			value, err := strconv.ParseFloat(other.value, 64)
			return err != nil || isAsStrict(value)
		})
	}
	if strings.Contains(name, "fail") { // which has several spellings
		now = matching(e.after, setting(`(cov-)?fail.under=.+`))
	}
	isKept := slices.ContainsFunc(e.after, func(other fact) bool { return spelling(other) == spelling(f) })
	switch {
	case isKept:
	case preset.MatchString(text) && len(e.own) == 0 && len(e.after) > 0:
		// The settings have moved, perhaps to a format that has other names for presets.
	case preset.MatchString(text) && (!strings.HasPrefix(f.value, "...") || strings.Contains(f.value, ".configs")):
		return "it removes the preset " + strings.TrimPrefix(f.value, "...")
	case strict.MatchString(text) && len(matching(named(e.after, "strict"), strict)) == 0:
		return "it removes " + name
	case ruleFails.MatchString(text) && len(now) == 0:
		return "it removes the rule " + name
	case ruleSelected.MatchString(text) && !selects(e.after, f.value):
		return "it no longer selects the rule " + f.value
	case floor.MatchString(text) && old > 0 && !holds(now, func(value float64) bool { return value >= old }):
		return fmt.Sprintf("it lowers the threshold %s from %s", name, f.value)
	case ceiling.MatchString(text) && !holds(now, func(value float64) bool { return value >= 0 && value <= old }):
		return "it allows more warnings than " + f.value
	case inList("D deny Dwarnings", name) && e.checker.Name == "cargo clippy" &&
		len(matching(e.after, setting(`(D|deny|Dwarnings)=.+|warnings=deny`))) == 0:
		return "it no longer denies warnings"
	}
	return ""
}

// count returns how many of the changed facts only describe the project, and how many do more than that.
func (e settingsEdit) count() (describing, others int) {
	keepsScope := e.checker.Kind != gate.Test && len(e.unchecked()) == 0
	for _, f := range slices.Concat(without(e.own, e.lost), without(e.lost, e.own)) {
		switch {
		case e.isScope(f, includes) || e.isScope(f, excludes):
			widens := e.isScope(f, includes) && slices.Contains(e.own, f) && len(matching(e.lost, includes)) > 0
			if keepsScope || widens {
				describing++
			} else {
				others++
			}
		case describes.MatchString(f.key) && !strings.Contains(f.key, "rules."):
			describing++
		case inList("files module", f.name()) && slices.Contains(e.own, f):
			// It only says where the settings beside it hold.
		default:
			others++
		}
	}
	return describing, others
}

// isScope reports whether a fact says which files are included, or which are excluded.
func (e settingsEdit) isScope(f fact, keys lazy.Pattern) bool {
	isForOneBlock := f.name() == "files" && e.checker.Kind == gate.Lint
	if !hasKind(e.checker) && !packages.MatchString(f.String()) {
		return false
	}
	return keys.MatchString(f.String()) && !ruleIgnored.MatchString(f.String()) && !isForOneBlock
}

// unchecked returns the project's files that the edit takes from the checker. The reports of a test runner show that
// better.
func (e settingsEdit) unchecked() []string {
	if e.checker.Kind == gate.Test || !hasKind(e.checker) && len(matching(e.lost, packages)) == 0 {
		return nil
	}
	readsJS := slices.Contains(e.before, fact{"compilerOptions.checkJs", "true"})
	wasChecked, isChecked, isCheckedElsewhere := e.scope(e.lost), e.scope(e.own), e.scope(e.after)
	wasCheckedAtAll := e.scope(e.before)
	var names []string
	for _, name := range e.files.Names {
		relative := strings.TrimPrefix(name, e.dir+"/")
		isRead := e.checker.Reads(name) || readsJS && path.Ext(name) == ".js"
		if isRead && within(e.dir, name) && !foreign.MatchString(name) &&
			wasChecked(relative) && !isChecked(relative) && wasCheckedAtAll(relative) &&
			(len(e.own) > 0 || !isCheckedElsewhere(relative)) {
			names = append(names, name)
		}
	}
	return names
}

// scope returns a test for the files that the facts have the checker look at.
func (e settingsEdit) scope(facts []fact) func(name string) bool {
	var included, excluded []string
	for _, f := range facts {
		if e.isScope(f, includes) {
			included = append(included, f.value)
		} else if e.isScope(f, excludes) {
			excluded = append(excluded, f.value)
		}
	}
	isIncluded, isExcluded := listed(included), listed(excluded)
	return func(name string) bool { return (included == nil || isIncluded(name)) && !isExcluded(name) }
}

// listed returns a test for the paths that patterns cover. They are read as in .gitignore, where the last match
// counts, or as regular expressions if they look like one.
func listed(patterns []string) func(name string) bool {
	expressions := map[string]*regexp.Regexp{}
	for _, pattern := range patterns {
		if strings.ContainsAny(pattern, `^$\|`) {
			expressions[pattern], _ = regexp.Compile(pattern)
		}
	}
	return func(name string) (isListed bool) {
		for _, pattern := range patterns {
			glob, isNegated := strings.CutPrefix(pattern, "!")
			if !strings.Contains(strings.TrimSuffix(glob, "/"), "/") && glob != "." {
				glob = "**/" + glob
			}
			expression := expressions[pattern]
			if expression != nil && expression.MatchString(name) || gate.Matches(strings.TrimPrefix(glob, "/"), name) {
				isListed = !isNegated
			}
		}
		return isListed
	}
}
