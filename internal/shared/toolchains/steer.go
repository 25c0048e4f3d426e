package toolchains

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// A Steering is how to run a test gate so that its output names each test. The same tests run as without it.
type Steering struct {
	Script string   // runs in place of the gate's command
	Env    []string // NAME=value entries
}

// Steer returns a gate's steering. With goOn, a runner that has a variable is also told not to stop at a failure.
// getenv returns the user's own variables, whose options are kept.
func Steer(tree gate.Tree, g gate.Gate, getenv func(string) string, goOn bool) Steering {
	d := rootOf(tree).at(g.Dir)
	s := steering{gate: g, goOn: goOn}
	// Without this, what a Python test prints comes after the runner's totals, and reads as a report of its own.
	env := []string{"PYTHONUNBUFFERED=1"}
	for _, t := range All {
		for _, r := range t.runners {
			if r.variable == "" || usesVariable(d, g.Command, r.variable) {
				continue
			}
			options := r.namingEnv + " " + getenv(r.variable)
			if goOn {
				options += " " + r.goingOnEnv
			}
			env = append(env, r.variable+"="+strings.TrimSpace(options))
			s.variables = append(s.variables, r.variable)
		}
	}
	return Steering{Script: s.script(d, g.Command), Env: env}
}

// usesVariable reports whether a command, a script that it names or a task runner's file mentions a variable. Then
// setting it could replace the project's default, or hand its options to another program.
func usesVariable(d directory, command, variable string) bool {
	files := slices.Concat(strings.Fields(command), makefileNames, d.list("*.mk", "*ustfile", "Taskfile*"))
	mentions := func(name string) bool { return strings.Contains(d.read(name), variable) }
	return strings.Contains(command, variable) || slices.ContainsFunc(files, mentions)
}

// A steering adds options to the test runners that a gate starts.
type steering struct {
	gate      gate.Gate
	goOn      bool
	variables []string // those that are set, and so name the tests already
}

// script returns a gate's command with the options added.
func (s steering) script(d directory, script string) string {
	var out strings.Builder
	done := 0
	for _, step := range stepsOf(script) {
		command := step.source
		if call, ok := step.makeCall(d); ok {
			if options := s.optionsAtEnd(d, call.script, 1); options != "" {
				command = call.withRecipe(call.recipe+options, "")
			}
		} else if options := s.options(d, step, 0); options != "" {
			command = withFullName(command) + options
		}
		out.WriteString(script[done:step.offset] + command)
		done = step.offset + len(step.source)
		if step.startsWith("cd", "pushd") {
			d = d.child(step.words[len(step.words)-1])
		}
	}
	return out.String() + script[done:]
}

// withFullName writes out `pnpm test`, since some versions take the options after that for their own.
func withFullName(command string) string {
	return strings.Replace(command, "pnpm test", "pnpm run test", 1)
}

// optionsAtEnd returns what to append to a script, which is nothing unless it plainly ends in a test runner.
func (s steering) optionsAtEnd(d directory, script string, depth int) string {
	steps := stepsOf(script)
	if len(steps) == 0 || depth > maxNesting {
		return ""
	}
	last := steps[len(steps)-1]
	changesFolder := slices.ContainsFunc(steps, func(s step) bool { return s.startsWith("cd", "pushd") })
	if changesFolder || !strings.HasSuffix(script, last.source) || withFullName(last.source) != last.source {
		return ""
	}
	return s.options(d, last, depth)
}

// options returns what to append to a step, with a space in front.
func (s steering) options(d directory, step step, depth int) string {
	if call, ok := step.scriptCall(d); ok {
		options := s.optionsAtEnd(d, call.body(), depth+1)
		if options != "" && call.manager == "npm" && !slices.Contains(step.words, "--") {
			return " --" + options
		}
		return options
	}
	call, ok := step.runnerCall()
	if !ok || slices.ContainsFunc(call.words[call.options:], call.runner.endsOptions) {
		return ""
	}
	options := ""
	if naming := call.naming(s.gate); naming != "" && !slices.Contains(s.variables, call.runner.variable) {
		options += " " + naming
	}
	// The command line overrides a variable, so an option that is added to the one is repeated on the other.
	if s.goOn && call.runner.goingOnEnv != "" {
		options += " " + call.runner.goingOn
	}
	return options
}

var (
	chosenReporter = lazy.Regexp(` (?:--reporter|-R)[= ](\S+)`)
	// namelessReporters print only for a person to watch, so nothing is lost if another takes their place.
	namelessReporters = []string{"dot", "min", "progress", "nyan", "landing"}
)

// naming returns the options that make the runner name each test. It returns none if the command has them already, or
// if they would displace a reporter that the project needs.
func (c runnerCall) naming(g gate.Gate) string {
	command := strings.Join(c.words, " ") + " "
	if strings.Contains(command, " "+c.runner.naming+" ") {
		return ""
	}
	if strings.HasPrefix(c.runner.naming, "--reporter") {
		chosen := chosenReporter.FindStringSubmatch(command)
		if g.JUnit != "" || chosen != nil && !slices.Contains(namelessReporters, chosen[1]) {
			return ""
		}
	}
	return c.runner.naming
}
