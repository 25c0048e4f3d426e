package toolchains

import (
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// A formatter is a tool that can format a single file.
type formatter struct {
	program, arguments string
	// command, if set, returns the whole command in place of the program and its arguments. It gets the
	// folders around the file, nearest first.
	command func(around []directory) string
	files   string // the pattern of the files that it formats
	// It is used if a file's name matches config, or if a settings file's content matches mention. A formatter
	// that has no mention comes with its language, and is always used.
	config  string
	mention lazy.Pattern
	// bin is where a project installs it. No other tool is looked for in the project, where an agent could have
	// left an ignored file of its name.
	bin string
}

// settingsFiles matches the files in which a project may mention its formatter.
const settingsFiles = "{package.json,pyproject.toml,Makefile,.pre-commit-config.yaml,.editorconfig}"

// otherFormatters are for languages that have no entry.
var otherFormatters = []formatter{{
	program:   "shfmt",
	arguments: "-w",
	files:     "**/*.{sh,bash}",
	mention:   lazy.Regexp(`shfmt|shell_variant|switch_case_indent|binary_next_line|space_redirects`),
}}

// FormattersOf returns the gates whose Fix is to be run on one file. The tree needs to hold only that file and the
// files of the folders above it.
func FormattersOf(name string, tree gate.Tree, settings []gate.Setting) []gate.Gate {
	if !tree.Has(name) {
		return nil
	}
	var perFile, chosen []gate.Gate
	for _, g := range In(tree, settings, gate.Off).Gates {
		if g.Kind() != gate.Format || !strings.Contains(g.Fix, gate.FilesPlaceholder) {
			continue
		}
		perFile = append(perFile, g)
		if formats(g, name) {
			chosen = append(chosen, g)
		}
	}
	isOff := slices.ContainsFunc(settings, func(s gate.Setting) bool { return s.Off && s.Kind() == gate.Format })
	if len(chosen) > 0 || isOff {
		return chosen
	}

	f, found := formatterFor(name, tree)
	if !found || gate.Matches("**/testdata", name) {
		return nil
	}
	// A gate that has the same tool has left this file out on purpose.
	if slices.ContainsFunc(perFile, func(g gate.Gate) bool { return strings.Contains(g.Fix, f.program) }) {
		return nil
	}
	return []gate.Gate{f.gateFor(rootOf(tree).at(name).above())}
}

// formats reports whether a format gate is worth running on a file. Prettier accepts any file, but takes a third of
// a second to pass one over.
func formats(g gate.Gate, name string) bool {
	if strings.Contains(g.Fix, "prettier ") && len(g.Files) == 0 && !gate.Matches(prettierFiles, name) {
		return false
	}
	return g.SelectFiles([]string{name}) != nil
}

func formatterFor(name string, tree gate.Tree) (formatter, bool) {
	var all []formatter
	for _, t := range All {
		all = append(all, t.formatters...)
	}
	for _, f := range append(all, otherFormatters...) {
		if gate.Matches(f.files, name) && f.isUsed(tree) {
			return f, true
		}
	}
	return formatter{}, false
}

func (f formatter) isUsed(tree gate.Tree) bool {
	if f.mention == nil {
		return true
	}
	for _, name := range tree.Names {
		base := path.Base(name)
		if f.config != "" && gate.Matches(f.config, base) {
			return true
		}
		if gate.Matches(settingsFiles, base) && f.mention.MatchString(tree.Read(name)) {
			return true
		}
	}
	return false
}

func (f formatter) gateFor(around []directory) gate.Gate {
	g := gate.Gate{Name: string(gate.Format), Fix: f.program + " " + f.arguments + " " + gate.FilesPlaceholder}
	if f.command != nil {
		g.Fix = f.command(around)
	}
	if f.bin != "" {
		for _, folder := range around {
			g.Bin = append(g.Bin, folder.path(f.bin))
		}
	}
	return g
}
