package toolchains

import (
	_ "embed" // for the install script
	"go/version"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

//go:embed go.sh
var goScript string

const golangciFiles = ".golangci.*"

var goInputs = []string{"go.mod", "go.sum", "go.work", "go.work.sum"}

var golang = &Toolchain{
	Name:       "go",
	title:      "Go",
	manifests:  []string{"go.mod"},
	inputs:     goInputs,
	detect:     detectGo,
	formatters: []formatter{{program: "gofmt", arguments: "-w", files: "**/*.go"}},
	image: &imageInstall{
		markers:   []string{"go.mod"},
		tools:     []*tool{goTool, golangciLint},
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
	found := &detection{file: "go.mod", standalone: true}
	manifest := d.read("go.mod")
	if goRequires.MatchString(manifest) && d.first("vendor/modules.txt") == "" {
		found.install = &Install{Command: "go mod download", Inputs: d.paths(goInputs...), Locks: d.paths("go.sum")}
	}
	if len(d.below("*.go")) == 0 { // the go command fails where it finds no package
		return found
	}
	found.tools = []gate.Gate{
		{
			Name:    string(gate.Format),
			Files:   []string{"**/*.go", "!**/testdata", "!**/vendor"},
			Command: "! gofmt -l " + gate.FilesPlaceholder + " 2>&1 | grep .", // gofmt exits 0 when it lists a file
			Fix:     "gofmt -w " + gate.FilesPlaceholder,
		},
		newGate(gate.Types, "go build -o /dev/null ./..."),
		newGate(gate.Test, "go test -v ./..."), // without -v it names no test that passes
	}
	switch {
	case golangciTool.MatchString(manifest):
		found.tools = append(found.tools, lintGate("go tool golangci-lint run", "go tool golangci-lint run --fix"))
	case !d.mentions("govet", golangciFiles): // otherwise the project has chosen among its findings
		found.tools = append(found.tools, newGate(gate.Lint, "go vet ./..."))
	}
	return found
}

var goTool = &tool{
	name:    "go",
	aliases: []string{"golang"},
	title:   "Go",
	// The build with cgo would bring a C compiler of its own. go.sh turns cgo on with the system's.
	packages:     []string{"go-nocgo", "go"},
	pinned:       inFiles(firstLine, ".go-version"),
	required:     inFiles(goMinimum, "go.work", "go.mod"),
	setupInputs:  []string{"actions/setup-go#go-version"},
	baseVariable: "GOLANG_VERSION",
	// Any Go will do for a minimum, since it fetches a newer one by itself.
	translate: func(asked string) string {
		if strings.HasPrefix(asked, ">=") {
			return "latest"
		}
		return asked
	},
}

var golangciLint = &tool{
	name:     "golangci-lint",
	title:    "golangci-lint",
	packages: []string{"golangci-lint"},
	// The first version cannot read today's Go, and the second refuses the first one's settings.
	usedIf: func(s *survey) bool {
		isCurrent := !s.has(golangciFiles) || s.first(firstGroup(golangciVersion), golangciFiles).asked != ""
		return s.tasksMention("golangci-lint") && isCurrent
	},
	setupInputs: []string{"golangci/golangci-lint-action#version"},
}

var golangciVersion = lazy.Regexp(`(?m)^\s*"?version"?\s*[:=]\s*["']?(2)`)

// goRelease matches a version such as 1.26 or 1.26rc1.
var goRelease = lazy.Regexp(`^[0-9]+(\.[0-9]+)*(rc[0-9]+)?$`)

// goArguments returns the newest release that a module asks for, unless the user has chosen one.
func goArguments(s *survey) []string {
	if goTool.chosen(s).asked != "" {
		return []string{""}
	}
	newest := ""
	for _, name := range s.find("go.work", "go.mod") {
		asked := s.argument(request{asked: goVersion(s.read(name)), from: name}, goRelease)
		if version.Compare("go"+asked, "go"+newest) > 0 {
			newest = asked
		}
	}
	return []string{newest}
}

func goMinimum(content string) string {
	if asked := goVersion(content); asked != "" {
		return ">=" + asked
	}
	return ""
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
