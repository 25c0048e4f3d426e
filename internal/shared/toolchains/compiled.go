package toolchains

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

var (
	goInputs   = []string{"go.mod", "go.sum", "go.work", "go.work.sum"}
	rustInputs = []string{"Cargo.toml", "Cargo.lock"}

	goRequires   = lazy.Regexp(`(?m)^\s*require\b`)
	golangciTool = lazy.Regexp(`(?m)^\s*(tool\s+)?\S+/cmd/golangci-lint\s*$`)
	rustRequires = lazy.Regexp(`(?m)^\[.*dependencies(\..+\]|\]\s*\n\s*[\w"])`)
)

func golang(p place) *offer {
	if p.first("go.mod") == "" {
		return nil
	}
	o := &offer{ecosystem: "go", alone: true}
	manifest := p.read("go.mod")
	if goRequires.MatchString(manifest) && p.first("vendor/modules.txt") == "" {
		o.install = &Install{Command: "go mod download", Inputs: p.paths(goInputs...), Locks: p.paths("go.sum")}
	}
	if len(p.below("*.go")) == 0 { // the go command fails where it finds no package
		return o
	}
	lint := named(gate.Lint, "go vet ./...")
	if golangciTool.MatchString(manifest) {
		lint = linter("go tool golangci-lint run", "go tool golangci-lint run --fix")
	}
	o.tools = []gate.Gate{
		{
			Name: string(gate.Format), Files: []string{"**/*.go", "!**/testdata", "!**/vendor"},
			// gofmt exits 0 when it lists a file.
			Command: "! gofmt -l " + gate.FilesMark + " 2>&1 | grep .", Fix: "gofmt -w " + gate.FilesMark,
		},
		lint,
		named(gate.Types, "go build -o /dev/null ./..."),
		named(gate.Test, "go test -v ./..."), // without -v it counts nothing
	}
	return o
}

func rust(p place) *offer {
	if p.first("Cargo.toml") == "" {
		return nil
	}
	isWorkspace := func(p place) bool { return strings.Contains(p.read("Cargo.toml"), "[workspace") }
	member := slices.ContainsFunc(p.above(), isWorkspace) && !isWorkspace(p)
	o := &offer{ecosystem: "rust", alone: !member}
	inputs := p.below(rustInputs...)
	if !member && slices.ContainsFunc(inputs, func(name string) bool { return rustRequires.MatchString(p.tree.Read(name)) }) {
		o.install = &Install{Command: "cargo fetch", Inputs: inputs, Locks: p.paths("Cargo.lock")}
		if p.has("Cargo.lock") {
			o.install.Frozen = "cargo fetch --locked"
		}
	}
	if len(p.below("*.rs")) == 0 {
		return o
	}
	scope := ""
	if isWorkspace(p) {
		scope = " --workspace"
	}
	o.tools = []gate.Gate{
		// rustfmt follows modules, so it cannot be held to some files.
		{Name: string(gate.Format), Fix: "cargo fmt --all"},
		named(gate.Types, "cargo check --all-targets"+scope),
		named(gate.Test, "cargo test --no-fail-fast"+scope),
	}
	if p.has("clippy.toml", ".clippy.toml") || strings.Contains(p.read("Cargo.toml")+p.read("rust-toolchain.toml"), "clippy") {
		clippy := "cargo clippy --all-targets" + scope
		o.tools = append(o.tools, linter(clippy, clippy+" --fix --allow-dirty --allow-staged"))
	}
	return o
}
