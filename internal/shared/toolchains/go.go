package toolchains

import (
	_ "embed" // for the install script
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

//go:embed go.sh
var goScript string

var goInputs = []string{"go.mod", "go.sum", "go.work", "go.work.sum"}

var golang = &Toolchain{
	Name:       "go",
	manifest:   "go.mod",
	inputs:     goInputs,
	detect:     detectGo,
	formatters: []formatter{{program: "gofmt", arguments: "-w", files: "**/*.go"}},
	image: &imageInstall{
		markers:   []string{"go.mod"},
		script:    goScript,
		arguments: goArguments,
		env:       []string{"GOTOOLCHAIN=local"},
		mirrors:   []string{"GOPROXY", "GOSUMDB"},
	},
	caches:         []Cache{{Variable: "GOPATH", Folder: "go"}},
	foreignFolders: []string{"vendor"},
	tests:          testFiles{extensions: []string{".go"}, suffix: "_test"},
	runners:        goRunners,
	checkers: []*Checker{
		{Name: "go", Settings: []string{"go.work"}},
		{Name: "go test", Kind: gate.Test, aliases: []string{"gotestsum"}},
		{Name: "go vet", Kind: gate.Lint},
		{Name: "gofmt", Kind: gate.Format, aliases: []string{"gofumpt", "goimports"}},
		{Name: "golangci-lint", Kind: gate.Lint, Settings: []string{".golangci.{yml,yaml,toml,json}"}},
	},
}

var (
	goRequires   = lazy.Regexp(`(?m)^\s*require\b`)
	golangciTool = lazy.Regexp(`(?m)^\s*(tool\s+)?\S+/cmd/golangci-lint\s*$`)
)

func detectGo(d directory) *detection {
	if d.first("go.mod") == "" {
		return nil
	}
	found := &detection{standalone: true}
	manifest := d.read("go.mod")
	if goRequires.MatchString(manifest) && d.first("vendor/modules.txt") == "" {
		found.install = &Install{Command: "go mod download", Inputs: d.paths(goInputs...), Locks: d.paths("go.sum")}
	}
	if len(d.below("*.go")) == 0 { // the go command fails where it finds no package
		return found
	}
	lint := newGate(gate.Lint, "go vet ./...")
	if golangciTool.MatchString(manifest) {
		lint = lintGate("go tool golangci-lint run", "go tool golangci-lint run --fix")
	}
	found.tools = []gate.Gate{
		{
			Name:    string(gate.Format),
			Files:   []string{"**/*.go", "!**/testdata", "!**/vendor"},
			Command: "! gofmt -l " + gate.FilesPlaceholder + " 2>&1 | grep .", // gofmt exits 0 when it lists a file
			Fix:     "gofmt -w " + gate.FilesPlaceholder,
		},
		lint,
		newGate(gate.Types, "go build -o /dev/null ./..."),
		newGate(gate.Test, "go test -v ./..."), // without -v it names no test that passes
	}
	return found
}

func goArguments(s *survey) []string {
	return []string{s.version(plainVersion, goVersion, "go.mod")}
}

// goVersion returns the release of Go that a go.mod asks for.
func goVersion(content string) string {
	// Only the strict parser keeps the toolchain line, but it refuses directives that are newer than itself.
	file, err := modfile.Parse("go.mod", []byte(content), nil)
	if err != nil {
		file, err = modfile.ParseLax("go.mod", []byte(content), nil)
	}
	switch {
	case err != nil || file.Go == nil:
		return ""
	case file.Toolchain != nil && file.Toolchain.Name != "default":
		return strings.TrimPrefix(file.Toolchain.Name, "go")
	default:
		return file.Go.Version
	}
}
