package toolchains

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// A taskRunner is no language. Its tasks stand in for the gates of the toolchains in its folder.
type taskRunner struct {
	name    string
	command string   // runs the task whose name follows
	files   []string // it reads the first that exists
	// tasks returns the names of the tasks in a file.
	tasks func(content string) []string
	// isIdle reports whether a task only prints. It may be nil.
	isIdle func(content, task string) bool
	// program is nil if every image has it.
	program *tool
}

var (
	makeTool = taskRunner{
		name: "make", command: "make", files: makefileNames, tasks: targetsOf, isIdle: isIdleTarget,
	}.toolchain()

	just = taskRunner{
		name: "just", command: "just", files: justfileNames, tasks: justRecipes, isIdle: isIdleRecipe,
		program: &tool{name: "just", title: "just", packages: []string{"just"}},
	}.toolchain()

	goTask = taskRunner{
		name: "task", command: "task", files: taskfileNames, tasks: taskfileTasks, isIdle: isIdleTask,
		program: &tool{name: "task", title: "Task", packages: []string{"go-task"}},
	}.toolchain()

	mise = taskRunner{
		name: "mise", command: "mise run", files: miseFiles, tasks: miseTasks,
		program: &tool{
			name: "mise", title: "mise", packages: []string{"mise"},
			usedIf: func(s *survey) bool { return s.first(listMiseTasks, miseFiles...).asked != "" },
			// The image has the project's tools, so mise is to fetch none.
			env: []string{"MISE_TRUSTED_CONFIG_PATHS=/ MISE_OFFLINE=true MISE_ENABLE_TOOLS=none " +
				"MISE_TASK_RUN_AUTO_INSTALL=false"},
		},
	}.toolchain()
)

var (
	justfileNames = []string{"justfile", "Justfile", ".justfile"}
	taskfileNames = []string{"Taskfile.yml", "taskfile.yml", "Taskfile.yaml", "taskfile.yaml", "Taskfile.dist.yml"}

	// gateTasks are the tasks that can serve as each gate. The first that exists does.
	gateTasks = map[gate.Kind][]string{
		gate.Format: {"format-check", "fmt-check", "check-format", "check-fmt", "format:check", "fmt:check"},
		gate.Lint:   {"lint", "vet"},
		gate.Types:  {"typecheck", "type-check", "types", "mypy"},
		gate.Test:   {"test", "tests"},
	}
)

func (r taskRunner) toolchain() *Toolchain {
	t := &Toolchain{Name: r.name, taskFiles: r.files, detect: r.detect}
	if r.program != nil {
		t.image = &imageInstall{markers: r.files, tools: []*tool{r.program}}
	}
	return t
}

func (r taskRunner) detect(d directory) *detection {
	name := d.first(r.files...)
	content := d.read(name)
	tasks := r.tasks(content)
	if len(tasks) == 0 {
		return nil
	}
	// commandFor returns the command for the first of the wanted tasks that exists, or "".
	commandFor := func(wanted ...string) string {
		for _, task := range wanted {
			if slices.Contains(tasks, task) {
				return r.command + " " + task
			}
		}
		return ""
	}

	found := &detection{file: name, fixer: commandFor("lint-fix", "fix-lint", "lint_fix", "lint:fix")}
	for _, kind := range kinds {
		g := newGate(kind, commandFor(gateTasks[kind]...))
		if kind == gate.Test && g.Command == "" && r.name == "make" { // elsewhere it means the linters
			g.Command = commandFor("check")
		}
		if g.Command != "" && r.isIdle != nil {
			g.OnlyPrints = r.isIdle(content, strings.TrimPrefix(g.Command, r.command+" "))
		}
		if g.OnlyPrints && r.name != "make" { // a placeholder, which must not displace a language's own gate
			continue
		}
		if kind == gate.Format {
			g.Fix = commandFor("format", "fmt")
		}
		if g.Command != "" || g.Fix != "" {
			found.scripts = append(found.scripts, g)
		}
	}
	// "install" is not among these tasks, because by custom it installs the product.
	if command := commandFor("deps", "install-deps", "dependencies"); command != "" {
		found.install = &Install{Command: command, Inputs: append(d.below(d.inputPatterns...), d.path(name))}
	}
	return found
}

// justRecipe matches a recipe that needs no argument.
var justRecipe = lazy.Regexp(`(?m)^@?([\w-]+)` +
	`(?: +(?:\*\$?[\w-]+|[+*$]*[\w-]+=(?:"[^"]*"|'[^']*'|[^\s:]+)))* *:(?:[^=]|$)`)

func justRecipes(justfile string) []string {
	var names []string
	for _, match := range justRecipe.FindAllStringSubmatch(justfile, -1) {
		names = append(names, match[1])
	}
	return names
}

func isIdleRecipe(justfile, name string) bool {
	recipe := regexp.MustCompile(`(?m)^@?` + regexp.QuoteMeta(name) + `(?: [^:\n]*)?:[ \t]*\r?((?:\n[ \t].*)*)$`)
	match := recipe.FindStringSubmatch(justfile)
	return match != nil && isIdle(match[1])
}

// isIdleTask is false for a task whose commands are more than plain lines.
func isIdleTask(taskfile, name string) bool {
	var file struct{ Tasks map[string]yaml.Node }
	_ = yaml.Unmarshal([]byte(taskfile), &file)
	node := file.Tasks[name]
	var task struct {
		Cmds []string
		Deps []yaml.Node
	}
	if node.Kind == yaml.ScalarNode {
		return isIdle(node.Value)
	}
	return node.Decode(&task) == nil && task.Cmds != nil && task.Deps == nil && isIdle(strings.Join(task.Cmds, "\n"))
}

func taskfileTasks(content string) []string {
	var file struct{ Tasks map[string]yaml.Node }
	_ = yaml.Unmarshal([]byte(content), &file) // what is malformed is for Task to complain of
	return slices.Collect(maps.Keys(file.Tasks))
}

func miseTasks(content string) []string {
	var file struct{ Tasks tomlTable }
	_ = toml.Unmarshal([]byte(content), &file) // what is malformed is for mise to complain of
	return slices.Collect(maps.Keys(file.Tasks))
}

func listMiseTasks(content string) string { return strings.Join(miseTasks(content), " ") }
