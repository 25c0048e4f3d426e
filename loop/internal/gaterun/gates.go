// Package gaterun runs gates' commands and explains how they ended. A gate passes
// if it exits 0 and its own report has no failure.
package gaterun

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
)

const (
	// maxArguments is how many bytes of file names one command is given.
	maxArguments = 100 << 10
	// reportFolder, in a job's scratch folder, is where test runners are told to write their reports.
	reportFolder = "reports"
)

// A Runner runs gates in a project.
type Runner struct {
	Supervisor *proc.Supervisor
	Dir        folder.Dir
	Temp       string   // for scratch folders; empty for the system's
	Env        []string // as it was before any agent ran
	// Sealed means a container of its own, so that any process killed for lack of memory was a gate's.
	Sealed bool
	// PrepareHome puts what the tools need into a gate's new home folder. It may be nil.
	PrepareHome func(home folder.Dir) error

	Timeout time.Duration // for gates without one of their own
	Output  link.OutputMode
	// KeepLog stores a gate's whole output, and returns where. It may be nil.
	KeepLog func(name string, log io.Reader) (string, error)
}

// A Job is one run of a gate.
type Job struct {
	gate.Gate
	Stage  event.Stage
	Script string   // runs in place of the command that is shown, if set
	Names  []string // what gate.FilesPlaceholder stands for
	// OwnHome leaves HOME as it is, with the user's logins to their registries.
	OwnHome bool
}

// A run is a job under way.
type run struct {
	Job
	scratch folder.Dir
	output  *capture
	timeout time.Duration
	began   time.Time
}

// Run runs the jobs at once. As each ends, done gets its index and result.
func (r Runner) Run(ctx context.Context, jobs []Job, done func(int, Result)) (err error) {
	runs := make([]*run, len(jobs))
	commands := make([]proc.Command, len(jobs))
	for i, job := range jobs {
		runs[i] = &run{Job: job, timeout: cmp.Or(job.Timeout, r.Timeout), began: time.Now()}
		defer runs[i].close()
		if commands[i], err = r.prepare(runs[i]); err != nil {
			return fmt.Errorf("prepare the gate %s: %w", job.Name, err)
		}
	}
	killsBefore := proc.MemoryKills()
	var keepErr error
	err = r.Supervisor.RunAll(ctx, commands, func(i int, ended proc.Result) {
		// The kernel counts for the whole box. So every gate that ran at the time
		// fails, and running each alone shows whose process it was.
		killed := proc.MemoryKills() > killsBefore && (r.Sealed || ended.ExitCode == exitKilled)
		result := r.explain(runs[i], ended, killed)
		if log := runs[i].output.log(); log != nil && r.KeepLog != nil && keepErr == nil {
			result.Log, keepErr = r.KeepLog(string(result.Stage)+"-"+result.Gate, log)
		}
		done(i, result)
	})
	return cmp.Or(err, keepErr)
}

// prepare makes a job's scratch folder, and returns its command.
func (r Runner) prepare(run *run) (proc.Command, error) {
	scratch, err := os.MkdirTemp(r.Temp, "gate-")
	if err != nil {
		return proc.Command{}, err
	}
	run.scratch = folder.Dir(scratch)
	for _, name := range []string{"home", "tmp", reportFolder} {
		if err := run.scratch.Mkdir(name); err != nil {
			return proc.Command{}, err
		}
	}
	if r.PrepareHome != nil {
		if err := r.PrepareHome(folder.Dir(run.scratch.Path("home"))); err != nil {
			return proc.Command{}, err
		}
	}
	if run.output, err = newCapture(run.scratch, r.Dir.Path(run.Dir), r.Output); err != nil {
		return proc.Command{}, err
	}
	command := proc.Command{Dir: string(r.Dir), Env: r.envFor(run), Stdout: run.output, Timeout: run.timeout}
	job := run.Job
	if job.mayRunTests() {
		steering := r.steer(job)
		reports := gate.Quote(run.scratch.Path(reportFolder))
		for _, entry := range steering.Env {
			command.Env = append(command.Env, strings.ReplaceAll(entry, toolchains.ReportFolder, reports))
		}
		job.Script = strings.ReplaceAll(cmp.Or(job.Script, steering.Script), toolchains.ReportFolder, reports)
	}
	command.Args, command.Stdin = job.commandLine()
	return command, nil
}

// mayRunTests is also true for a gate that the user has given a name of their own.
func (job Job) mayRunTests() bool {
	step, _, _ := strings.Cut(job.Name, ":")
	return job.Kind() == gate.Test || job.Kind() == gate.Other && step != gate.Install && step != gate.Setup
}

// steer returns what makes a job's test runners name each test, and in an experiment go on after a failure.
func (r Runner) steer(job Job) toolchains.Steering {
	// The files that matter are in the gate's folder, or in a folder that its command names, or are named themselves.
	var names []string
	for _, word := range append(strings.Fields(job.Command), ".") {
		name := path.Join(job.Dir, word)
		names = append(names, name)
		for _, entry := range r.Dir.Entries(name) {
			names = append(names, path.Join(name, entry))
		}
	}
	getenv := func(name string) string { return proc.Getenv(r.Env, name) }
	return toolchains.Steer(worktree.TreeOnDisk(r.Dir, names), job.Gate, getenv, isExperiment(job.Stage))
}

// isExperiment reports whether a stage runs tests to see which of them fail.
func isExperiment(stage event.Stage) bool {
	return stage == event.StagePinned || stage == event.StageOldCode || stage == event.StageBroken
}

// envFor returns a job's variables. A gate gets a new home, since one line of a tool's settings in
// the agent's home could make any test pass.
func (r Runner) envFor(run *run) []string {
	env := slices.Clone(r.Env)
	if !run.OwnHome {
		env = slices.DeleteFunc(env, func(entry string) bool {
			return strings.HasPrefix(entry, "XDG_") && !strings.HasPrefix(entry, "XDG_CACHE_HOME=")
		})
		env = append(env, "HOME="+run.scratch.Path("home"))
	}
	// A project's own tests of its coloured output would fail, and their author has not chosen to run them so.
	if isDetectedTest := run.From != "" && run.Kind() == gate.Test; !isDetectedTest {
		env = append(env, "NO_COLOR=1")
	}
	return append(env, "TMPDIR="+run.scratch.Path("tmp"), "CI=true", PathWith(r.Env, r.Dir, run.Bin))
}

// commandLine returns the shell command that runs a job with its file names. Names that are too
// many for one command line go to xargs on standard input.
func (job Job) commandLine() (args []string, stdin string) {
	script := strings.ReplaceAll(cmp.Or(job.Script, job.Command), gate.FilesPlaceholder, `"$@"`)
	if job.Dir != "" { // the shell changes folder, so that one which has gone fails the gate and not the run
		script = "cd " + gate.Quote("./"+job.Dir) + " || exit\n" + script
	}
	shell := []string{"sh", "-c", script, "sh"}
	var names []string
	for _, name := range job.Names {
		if strings.HasPrefix(name, "-") {
			name = "./" + name
		}
		names = append(names, name)
	}
	if list := strings.Join(names, "\x00"); len(list) > maxArguments {
		return append([]string{"xargs", "-0"}, shell...), list
	}
	return append(shell, names...), ""
}

func (run *run) close() {
	run.output.close()
	if run.scratch != "" {
		_ = run.scratch.Remove()
	}
}

// PathWith returns env's PATH entry with folders of the project in front.
func PathWith(env []string, project folder.Dir, bin []string) string {
	var dirs []string
	for _, dir := range bin {
		dirs = append(dirs, project.Path(dir))
	}
	return "PATH=" + strings.Join(append(dirs, proc.Getenv(env, "PATH")), ":")
}
