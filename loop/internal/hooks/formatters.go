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

// A tool is a formatter for a project whose format gate cannot be given one file.
type tool struct {
	program, arguments string
	files              string // a pattern
	// It is used where a file is named like config, or a manifest matches
	// mention. One with neither comes with its language.
	config, mention string
}

const (
	manifests     = "{package.json,pyproject.toml,Makefile,.pre-commit-config.yaml,.editorconfig}"
	prettierFiles = "**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,json,jsonc,json5,css,scss,less,html,vue,svelte,astro,md,mdx,yaml,yml,graphql,gql,hbs}"
)

var tools = []tool{
	{"prettier", "--write --ignore-unknown", prettierFiles, "{.prettierrc*,prettier.config.*}", `"prettier"\s*:`},
	{"black", "--quiet", "**/*.{py,pyi}", "", `\[tool\.black|psf/black`},
	{"ruff", "format --force-exclude", "**/*.{py,pyi}", "{ruff.toml,.ruff.toml}", `\[tool\.ruff|ruff-format`},
	{"gofmt", "-w", "**/*.go", "", ""},
	{"rustfmt", "", "**/*.rs", "", ""},
	{"shfmt", "-w", "**/*.{sh,bash}", "", `shfmt|shell_variant|switch_case_indent|binary_next_line|space_redirects`},
}

// binFolders are where a project installs those tools. No other is looked for in
// the project, where an agent could have left an ignored file of its name.
var binFolders = map[string]string{"prettier": "node_modules/.bin", "black": ".venv/bin", "ruff": ".venv/bin"}

// formattersOf returns the gates whose Fix is to be run on a file.
func formattersOf(name string, around gate.Tree, settings []gate.Setting) []gate.Gate {
	if !around.Has(name) {
		return nil
	}
	own := slices.DeleteFunc(toolchains.In(around, settings, gate.Off).Gates, func(g gate.Gate) bool {
		return g.Kind() != gate.Format || !strings.Contains(g.Fix, gate.FilesMark)
	})
	wanted := slices.DeleteFunc(slices.Clone(own), func(g gate.Gate) bool {
		// Prettier takes any file, and a third of a second to pass one over.
		return g.Select([]string{name}) == nil || strings.Contains(g.Fix, "prettier ") && len(g.Files) == 0 && !gate.Matches(prettierFiles, name)
	})
	if len(wanted) > 0 || slices.ContainsFunc(settings, func(s gate.Setting) bool { return s.Off && s.Kind() == gate.Format }) {
		return wanted
	}
	i := slices.IndexFunc(tools, func(t tool) bool { return gate.Matches(t.files, name) && t.isUsed(around) })
	// A gate that has the same tool has left this file out on purpose.
	if i < 0 || gate.Matches("**/testdata", name) || slices.ContainsFunc(own, func(g gate.Gate) bool { return strings.Contains(g.Fix, tools[i].program) }) {
		return nil
	}
	return []gate.Gate{tools[i].gateFor(name, around)}
}

func (t tool) isUsed(around gate.Tree) bool {
	if t.mention == "" {
		return true
	}
	mention := regexp.MustCompile(t.mention)
	return slices.ContainsFunc(around.Names, func(name string) bool {
		base := path.Base(name)
		return t.config != "" && gate.Matches(t.config, base) || gate.Matches(manifests, base) && mention.MatchString(around.Read(name))
	})
}

var rustEdition = lazy.Regexp(`(?m)^\s*edition\s*=\s*["'](\d+)`)

func (t tool) gateFor(name string, around gate.Tree) gate.Gate {
	g := gate.Gate{Name: string(gate.Format), Fix: t.program + " " + t.arguments + " " + gate.FilesMark}
	edition := "2021"
	for _, dir := range slices.Backward(foldersAbove(name)) {
		if bin, installed := binFolders[t.program]; installed {
			g.Bin = slices.Insert(g.Bin, 0, path.Join(dir, bin))
		}
		if match := rustEdition.FindStringSubmatch(around.Read(path.Join(dir, "Cargo.toml"))); match != nil {
			edition = match[1]
		}
	}
	if t.program == "rustfmt" { // given a name, it would go on into the file's modules
		g.Fix = `(cd "$(dirname "$1")" && rustfmt --edition ` + edition + `) <"$1" >"$TMPDIR/new" && ! cmp -s "$TMPDIR/new" "$1" && cat "$TMPDIR/new" >"$1"`
	}
	return g
}
