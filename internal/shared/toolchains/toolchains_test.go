package toolchains

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestEntriesAreComplete(t *testing.T) {
	names := map[string]bool{}
	for _, entry := range All {
		Equal(t, entry.Name+" has a name of its own", entry.Name != "" && !names[entry.Name], true)
		names[entry.Name] = true
		Equal(t, entry.Name+" detects gates", entry.detect != nil, true)
		for _, manifest := range entry.manifests {
			Equal(t, manifest+" is an input", matchesAny(manifest, entry.inputs...), true)
		}
		Equal(t, entry.Name+" is a language or a task runner", entry.title != "", !entry.runsTasks())
		hasFolder := entry.installFolders != nil || entry.buildFolder != ""
		Equal(t, entry.Name+" says where its folders go", len(entry.folderMarkers) > 0, hasFolder)
		if image := entry.image; image != nil {
			installs := len(image.tools) > 0 || image.script != ""
			Equal(t, entry.Name+" has markers, and installs something", len(image.markers) > 0 && installs, true)
		}
	}
}

func TestAnExtensionHasOneSetOfTestRules(t *testing.T) {
	extensions := collect(func(entry *Toolchain) []string { return entry.tests.extensions })
	for _, other := range otherTestFiles {
		extensions = append(extensions, other.extensions...)
	}
	seen := map[string]bool{}
	for _, ext := range extensions {
		if seen[ext] {
			t.Errorf("%s is listed twice; a new toolchain's extensions must leave otherTestFiles", ext)
		}
		seen[ext] = true
	}
}

func TestFormattersOf(t *testing.T) {
	for name, c := range map[string]struct {
		file  string
		files Files
		want  string
	}{
		"the project's gate": {
			"a.py", Files{"pyproject.toml": "[tool.black]"}, "black --quiet {files} []",
		},
		"a tool that is only mentioned": {
			"app/a.py",
			Files{".pre-commit-config.yaml": "psf/black"},
			"black --quiet {files} [app/.venv/bin .venv/bin]",
		},
		"a tool that is not mentioned":   {"a.sh", Files{}, ""},
		"a tool of the language":         {"a.go", Files{}, "gofmt -w {files} []"},
		"a file that the gate skips":     {"vendor/a.go", Files{"go.mod": "", "b.go": ""}, ""},
		"a file that Prettier would not": {"a.txt", Files{"package.json": "{}", ".prettierrc": ""}, ""},
	} {
		c.files[c.file] = ""
		var got []string
		for _, g := range FormattersOf(c.file, gate.TreeOf(c.files), nil) {
			got = append(got, fmt.Sprint(g.Fix, " ", g.Bin))
		}
		Equal(t, name, strings.Join(got, "; "), c.want)
	}
}

func TestRustfmtTakesTheNearestEdition(t *testing.T) {
	tree := gate.TreeOf(Files{"Cargo.toml": `edition = "2018"`, "a/Cargo.toml": `edition = "2024"`, "a/src/b.rs": ""})
	Contains(t, FormattersOf("a/src/b.rs", tree, nil)[0].Fix, "--edition 2024")

	off := []gate.Setting{{Gate: gate.Gate{Name: "format"}, Off: true}}
	Equal(t, "formatters when the gate is off", len(FormattersOf("a/src/b.rs", tree, off)), 0)
}
