// Package workflow reads what a project's GitHub Actions workflows say of how it is tested. A workflow is written for
// another machine, so whatever is not plainly understood is left out, and nothing in one is an error.
package workflow

import (
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// Folder is where the workflows are.
const Folder = ".github/workflows"

// A Job is the job that tests a project on Linux. The zero value says nothing.
type Job struct {
	File string
	// Inputs has, for each ACTION#INPUT of its steps, every value that its matrix gives.
	Inputs map[string][]string
	// Packages are those that it installs with apt.
	Packages []string
	// Env has the NAME=value entries whose values are plain text.
	Env      []string
	Services []Service
	// TestCommand builds the project and runs its tests. It is empty if no step is known to run tests.
	TestCommand string
}

// A Service is a container that runs beside a job.
type Service struct {
	Name, Image string
	Env         []string
	Ready       string // its health check
}

type workflowFile struct {
	On   yaml.Node
	Env  map[string]string
	Jobs map[string]jobEntry
}

type jobEntry struct {
	RunsOn   yaml.Node `yaml:"runs-on"`
	Strategy struct{ Matrix yaml.Node }
	Defaults struct{ Run stepEntry }
	Env      map[string]string
	Services map[string]serviceEntry
	Steps    []stepEntry
}

type serviceEntry struct {
	Image, Options string
	Env            map[string]string
}

type stepEntry struct {
	If, Uses, Run string
	Dir           string `yaml:"working-directory"`
	With, Env     map[string]string
}

var (
	// otherSystem matches the name of a runner, or a step's condition, that is not for Linux.
	otherSystem = lazy.Regexp(`(?i)^[^!]*(windows|macos)|!= *'(linux|ubuntu)`)
	// shippingJob matches the names of jobs and files that are set up for the product's users.
	shippingJob = lazy.Regexp(`(?i)release|publish|deploy|pages`)
	// sideJob matches the names of jobs and files that are not the project's everyday tests.
	sideJob = lazy.Regexp(`(?i)e2e|integration|nightly|fuzz|bench|san(itiz|\b)|miri|cross|` +
		`cover|docs|lint|codeql|wasm|android`)
)

// Find returns the job that is most likely the project's everyday tests.
func Find(tree gate.Tree) Job {
	var best Job
	bestRank := 0
	for _, name := range tree.Names {
		if !strings.HasPrefix(name, Folder+"/") || !slices.Contains([]string{".yml", ".yaml"}, path.Ext(name)) {
			continue
		}
		var file workflowFile
		_ = yaml.Unmarshal([]byte(tree.Read(name)), &file) // a field of another shape stays empty
		for _, id := range slices.Sorted(maps.Keys(file.Jobs)) {
			job, isForLinux := file.read(file.Jobs[id])
			if rank := file.rank(job, path.Base(name)+" "+id); isForLinux && rank > bestRank {
				best = job
				best.File = name
				bestRank = rank
				if job.TestCommand == "" && !strings.Contains(name+id, "test") { // only its versions are of use
					best = Job{File: name, Inputs: job.Inputs}
				}
			}
		}
	}
	return best
}

// rank is 0 for a job that says nothing of the tests.
func (f workflowFile) rank(job Job, name string) int {
	if shippingJob.MatchString(name) {
		return 0
	}
	rank := 0
	if job.TestCommand != "" {
		rank += 4
	}
	if !sideJob.MatchString(name) && f.runsOnChanges() {
		rank += 2
	}
	if rank > 0 && strings.Contains(name, "test") {
		rank++
	}
	return rank
}

func (f workflowFile) runsOnChanges() bool {
	isChange := func(event *yaml.Node) bool {
		return slices.Contains([]string{"push", "pull_request", "workflow_call"}, event.Value)
	}
	return isChange(&f.On) || slices.ContainsFunc(f.On.Content, isChange)
}

func (f workflowFile) read(entry jobEntry) (job Job, isForLinux bool) {
	values := valuesOf(entry.Strategy.Matrix, f.Env, entry.Env)
	runners := values.expandAll(entry.RunsOn.Value)
	if len(runners) > 0 && !slices.ContainsFunc(runners, func(r string) bool { return !otherSystem.MatchString(r) }) {
		return Job{}, false
	}

	job = Job{Inputs: map[string][]string{}, Env: slices.Concat(plainVariables(f.Env), plainVariables(entry.Env))}
	var script testScript
	for _, step := range entry.Steps {
		if otherSystem.MatchString(step.If) {
			continue
		}
		action, _, _ := strings.Cut(strings.ToLower(step.Uses), "@")
		for input, value := range step.With {
			job.Inputs[action+"#"+input] = values.expandAll(value)
		}
		job.Packages = append(job.Packages, aptPackages(values.expand(step.Run))...)
		if step.Dir == "" {
			step.Dir = entry.Defaults.Run.Dir
		}
		if script.add(values.expand(step.Run), values.expand(step.Dir)) {
			job.Env = append(job.Env, plainVariables(step.Env)...)
		}
	}
	job.TestCommand = script.command()
	for _, name := range slices.Sorted(maps.Keys(entry.Services)) {
		service := entry.Services[name]
		if image := values.expand(service.Image); image != "" && !strings.Contains(image, "$") {
			found := Service{Name: name, Image: image, Env: plainVariables(service.Env), Ready: service.healthCheck()}
			job.Services = append(job.Services, found)
		}
	}
	return job, true
}

var healthOption = lazy.Regexp(`--health-cmd[= ]+(?:"([^"]*)"|'([^']*)'|(\S+))`)

func (s serviceEntry) healthCheck() string {
	match := healthOption.FindStringSubmatch(s.Options)
	if match == nil || strings.Contains(match[0], "${{") {
		return ""
	}
	return strings.Join(match[1:], "")
}
