package toolchains

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

var rustInputs = []string{"Cargo.toml", "Cargo.lock"}

var rust = &Toolchain{
	Name:       "rust",
	title:      "Rust",
	manifests:  []string{"Cargo.toml"},
	inputs:     rustInputs,
	detect:     detectRust,
	formatters: []formatter{{program: "rustfmt", command: rustfmtCommand, files: "**/*.rs"}},
	image: &imageInstall{
		markers:   []string{"Cargo.toml", "rust-toolchain", "rust-toolchain.toml"},
		tools:     []*tool{rustTool},
		script:    rustScript,
		arguments: rustArguments,
		mirrors:   []string{CondaMirror, "RUSTUP_DIST_SERVER"},
	},
	caches: []Cache{
		{Variable: "CARGO_HOME", Folder: ".cargo", Untrusted: []string{"config", "config.toml", "bin"}},
	},
	buildFolder:   "target",
	folderMarkers: []string{"Cargo.toml"},
	tests:         testFiles{extensions: []string{".rs"}, specIsSource: true, anyName: true, inline: true},
	checkers: []*Checker{
		{
			Name: "cargo",
			Settings: []string{
				"Cargo.toml#workspace/{members,default-members,exclude}",
				".cargo/config{,.toml}#{alias,target,build}",
			},
		},
		{
			Name:    "cargo test",
			Kind:    gate.Test,
			aliases: []string{"nextest"},
			Settings: []string{
				"Cargo.toml#lib/{test,doctest,harness}", "Cargo.toml#package/autotests", "Cargo.toml#{test,bin}",
			},
		},
		{
			Name:     "cargo clippy",
			Kind:     gate.Lint,
			Settings: []string{"{,.}clippy.toml", "Cargo.toml#lints", "Cargo.toml#workspace/lints"},
		},
		{Name: "cargo fmt", Kind: gate.Format, Settings: []string{"{,.}rustfmt.toml"}},
	},
}

var (
	rustRequires = lazy.Regexp(`(?m)^\[.*dependencies(\..+\]|\]\s*\n\s*[\w"])`)
	rustEdition  = lazy.Regexp(`(?m)^\s*edition\s*=\s*["'](\d+)`)
)

func detectRust(d directory) *detection {
	if d.first("Cargo.toml") == "" {
		return nil
	}
	isMember := slices.ContainsFunc(d.above(), isCargoWorkspace) && !isCargoWorkspace(d)
	found := &detection{file: "Cargo.toml", standalone: !isMember}
	if !isMember {
		found.install = cargoFetch(d)
	}
	if len(d.below("*.rs")) == 0 {
		return found
	}
	targets := "--all-targets"
	if slices.ContainsFunc(d.child("benches").below("*.rs"), d.needsNightly) {
		targets = "--tests --examples"
	}
	scope := ""
	if isCargoWorkspace(d) {
		scope = " --workspace"
	}
	found.tools = []gate.Gate{
		// rustfmt follows modules, so it cannot be limited to some files.
		{Name: string(gate.Format), Fix: "cargo fmt --all"},
		newGate(gate.Types, "cargo check "+targets+scope),
		newGate(gate.Test, "cargo test --no-fail-fast"+scope),
	}
	mentionsClippy := strings.Contains(d.read("Cargo.toml")+d.read("rust-toolchain.toml"), "clippy")
	if mentionsClippy || d.has("clippy.toml", ".clippy.toml") {
		clippy := "cargo clippy " + targets + scope
		found.tools = append(found.tools, lintGate(clippy, clippy+" --fix --allow-dirty --allow-staged"))
	}
	return found
}

func (d directory) needsNightly(name string) bool {
	return strings.Contains(d.tree.Read(name), "#![feature(test)]")
}

func isCargoWorkspace(d directory) bool { return strings.Contains(d.read("Cargo.toml"), "[workspace") }

// cargoFetch returns nil if no crate in or below the folder has a dependency.
func cargoFetch(d directory) *Install {
	inputs := d.below(rustInputs...)
	if !slices.ContainsFunc(inputs, func(name string) bool { return rustRequires.MatchString(d.tree.Read(name)) }) {
		return nil
	}
	install := &Install{Command: "cargo fetch", Inputs: inputs, Locks: d.paths("Cargo.lock")}
	if d.has("Cargo.lock") {
		install.Frozen = "cargo fetch --locked"
	}
	return install
}

// rustfmtCommand gives rustfmt the file on stdin. Given a name, it would go on into the file's modules.
func rustfmtCommand(around []directory) string {
	edition := "2021"
	for _, folder := range around {
		if match := rustEdition.FindStringSubmatch(folder.tree.Read(folder.path("Cargo.toml"))); match != nil {
			edition = match[1]
			break
		}
	}
	return `(cd "$(dirname "$1")" && rustfmt --edition ` + edition + `) <"$1" >"$TMPDIR/new" && ` +
		`! cmp -s "$TMPDIR/new" "$1" && cat "$TMPDIR/new" >"$1"`
}
