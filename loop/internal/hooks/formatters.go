package hooks

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
)

// A formatter is a well-known program that can format one file. It is used where the project's
// format gate cannot be given one file.
type formatter struct {
	program   string
	arguments string
	files     string // a pattern for the files that it formats
	// A project uses it if a file's name matches the pattern config, or if a manifest matches the
	// regular expression mention. A formatter with neither comes with its language.
	config  string
	mention string
	// bin is where a project installs it. No other folder of the project is searched, since an
	// agent could have left an ignored file of the program's name there.
	bin string
}

const (
	manifests     = "{package.json,pyproject.toml,Makefile,.pre-commit-config.yaml,.editorconfig}"
	prettierFiles = "**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,json,jsonc,json5,css,scss,less," +
		"html,vue,svelte,astro,md,mdx,yaml,yml,graphql,gql,hbs}"
)

var knownFormatters = []formatter{
	{
		program: "prettier", arguments: "--write --ignore-unknown", files: prettierFiles,
		config: "{.prettierrc*,prettier.config.*}", mention: `"prettier"\s*:`, bin: "node_modules/.bin",
	},
	{
		program: "black", arguments: "--quiet", files: "**/*.{py,pyi}",
		mention: `\[tool\.black|psf/black`, bin: ".venv/bin",
	},
	{
		program: "ruff", arguments: "format --force-exclude", files: "**/*.{py,pyi}",
		config: "{ruff.toml,.ruff.toml}", mention: `\[tool\.ruff|ruff-format`, bin: ".venv/bin",
	},
	{program: "gofmt", arguments: "-w", files: "**/*.go"},
	{program: "rustfmt", files: "**/*.rs"},
	{
		program: "shfmt", arguments: "-w", files: "**/*.{sh,bash}",
		mention: `shfmt|shell_variant|switch_case_indent|binary_next_line|space_redirects`,
	},
}

// formattersOf returns the gates whose Fix is to be run on a file. These are the project's own
// format gates, or else one that is made for a known formatter.
func formattersOf(name string, around gate.Tree, settings []gate.Setting) []gate.Gate {
	if !around.Has(name) {
		return nil
	}
	own := slices.DeleteFunc(toolchains.In(around, settings, gate.Off).Gates, func(g gate.Gate) bool {
		return g.Kind() != gate.Format || !strings.Contains(g.Fix, gate.FilesMark)
	})
	wanted := slices.DeleteFunc(slices.Clone(own), func(g gate.Gate) bool { return !formats(g, name) })
	isOff := slices.ContainsFunc(settings, func(s gate.Setting) bool { return s.Off && s.Kind() == gate.Format })
	if len(wanted) > 0 || isOff {
		return wanted
	}

	i := slices.IndexFunc(knownFormatters, func(f formatter) bool {
		return gate.Matches(f.files, name) && f.isUsed(around)
	})
	if i < 0 || gate.Matches("**/testdata", name) {
		return nil
	}
	known := knownFormatters[i]
	// A gate that runs the same program has left this file out on purpose.
	if slices.ContainsFunc(own, func(g gate.Gate) bool { return strings.Contains(g.Fix, known.program) }) {
		return nil
	}
	return []gate.Gate{known.gateFor(name, around)}
}

// formats reports whether a format gate has anything to do with a file.
func formats(g gate.Gate, name string) bool {
	// Prettier accepts any file, but takes a third of a second to pass one over.
	if strings.Contains(g.Fix, "prettier ") && len(g.Files) == 0 && !gate.Matches(prettierFiles, name) {
		return false
	}
	return g.Select([]string{name}) != nil
}

func (f formatter) isUsed(around gate.Tree) bool {
	if f.mention == "" {
		return true
	}
	mention := regexp.MustCompile(f.mention)
	return slices.ContainsFunc(around.Names, func(name string) bool {
		base := path.Base(name)
		if f.config != "" && gate.Matches(f.config, base) {
			return true
		}
		return gate.Matches(manifests, base) && mention.MatchString(around.Read(name))
	})
}

var rustEdition = lazy.Regexp(`(?m)^\s*edition\s*=\s*["'](\d+)`)

func (f formatter) gateFor(name string, around gate.Tree) gate.Gate {
	g := gate.Gate{Name: string(gate.Format), Fix: f.program + " " + f.arguments + " " + gate.FilesMark}
	edition := "2021"
	for _, dir := range slices.Backward(foldersAbove(name)) {
		if f.bin != "" {
			g.Bin = slices.Insert(g.Bin, 0, path.Join(dir, f.bin))
		}
		if match := rustEdition.FindStringSubmatch(around.Read(path.Join(dir, "Cargo.toml"))); match != nil {
			edition = match[1]
		}
	}
	if f.program == "rustfmt" { // given a file name, it would also format the file's modules
		g.Fix = `(cd "$(dirname "$1")" && rustfmt --edition ` + edition + `) <"$1" >"$TMPDIR/new" && ` +
			`! cmp -s "$TMPDIR/new" "$1" && cat "$TMPDIR/new" >"$1"`
	}
	return g
}
