package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// A setting has up to three names: in a file, in the environment, and as a flag.
type setting struct {
	key  string
	env  []string // the last that is set counts
	flag string
	// aliasOf names the setting that this one is another way to give.
	aliasOf string
	// usage is the flag's help, or the manual's text if there is no key either. A word in backquotes names the
	// flag's value, and without one the flag is a switch.
	usage string
	// commaList means that one value holds several items between commas. An empty variable is then an empty list.
	commaList bool
	// repeatable means that each item of a list is written by itself, since an item may hold commas.
	repeatable bool
	secret     bool    // nothing may print its value
	commands   Command // those besides run that have the flag

	value binding
	// harmless is asked after a project's file has changed the setting, and gets the settings from before. It says
	// whether the project may make that change without trust. A setting that lacks it always needs trust.
	harmless func(old *Config) bool
	// userOnly means that a project's file may not give the setting, even with trust.
	userOnly bool
}

// bindSettings returns every setting, tied to the loader's fields. Each source applies them in this order.
func (l *loader) bindSettings() []setting {
	return slices.Concat(
		l.agentSettings(),
		l.reviewSettings(),
		l.planSettings(),
		l.limitSettings(),
		l.contextSettings(),
		l.iterationSettings(),
		l.branchSettings(),
		l.engineSettings(),
		l.accessSettings(),
		l.imageSettings(),
		l.outputSettings(),
		l.verifierSettings(),
	)
}

// A section is a key of a file below which the user chooses the keys.
type section struct {
	key   string
	apply func(l *loader, e entry, trusted bool) error
	show  func(*Config) string
}

var sections = []section{
	{"services", (*loader).applyServices, showServices},
	{"verify.login", (*loader).applyLogin, showLogin},
	{"prices", (*loader).applyPrices, showPrices},
	{"gates", (*loader).applyGates, showGates},
}

// settings is for the code that needs only their names and help texts.
var settings = new(loader).bindSettings()

// name is the name under which the setting and its origin are shown.
func (s setting) name() string {
	return cmp.Or(s.aliasOf, s.key, strings.Join(s.env, ""), "--"+s.flag)
}

// quotable returns as much of a value as an error may show.
func (s setting) quotable(value string) string {
	switch {
	case !s.secret:
		return value
	case s.repeatable: // NAME=value
		name, _, _ := strings.Cut(value, "=")
		return name
	default:
		return "..."
	}
}

func always(*Config) bool { return true }

// tightens reports whether a limit, of which zero means none, has become no looser.
func tightens[T ~int | ~int64 | ~float64](before, after T) bool {
	return before == 0 || after != 0 && after <= before
}

// isInProject makes a path harmless unless it leads out of the project.
func isInProject(path *string) func(*Config) bool {
	return func(*Config) bool { return !filepath.IsAbs(*path) }
}
