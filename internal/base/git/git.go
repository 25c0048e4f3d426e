// Package git runs the git program. Every call goes through Runner.Stream, which gives git a time limit and no hooks,
// file monitor, automatic clean-up or terminal.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// timeout leaves room to pack the history of a very large repository.
const timeout = 15 * time.Minute

// fixedConfig keeps git from starting other programs or background work.
var fixedConfig = []string{
	"core.hooksPath=" + os.DevNull,
	"core.fsmonitor=false",
	"gc.auto=0",
	"maintenance.auto=false",
}

// fixedEnv keeps git from prompting, from taking locks that it can do without, from obeying replacement refs and
// from fetching missing objects.
var fixedEnv = []string{
	"GIT_TERMINAL_PROMPT=0",
	"GIT_OPTIONAL_LOCKS=0",
	"GIT_NO_REPLACE_OBJECTS=1",
	"GIT_NO_LAZY_FETCH=1",
}

// repositoryVariables point git at a repository. A program that is started from a git hook or alias inherits them, and
// they must not redirect its own calls.
var repositoryVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_NAMESPACE", "GIT_PREFIX",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
}

// A Runner says where git runs and with which settings. Copies are cheap.
type Runner struct {
	Dir    string   // working directory
	Env    []string // added to this process's environment
	Config []string // key=value settings, which outrank every config file
}

// WithEnv returns a copy with more variables.
func (r Runner) WithEnv(env ...string) Runner {
	r.Env = slices.Concat(r.Env, env)
	return r
}

// Error is a git command that did not succeed.
type Error struct {
	Command  string
	ExitCode int
	Stderr   string
}

func (e *Error) Error() string {
	return fmt.Sprintf("git %s: %s (exit %d)", e.Command, text.Line(e.Stderr, 600), e.ExitCode)
}

// IsNo reports whether err is exit status 1, by which git answers "no".
func IsNo(err error) bool {
	failed, ok := errors.AsType[*Error](err)
	return ok && failed.ExitCode == 1
}

// Stream runs git. Either stream may be nil.
func (r Runner) Stream(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	var options []string
	for _, setting := range slices.Concat(fixedConfig, r.Config) {
		options = append(options, "-c", setting)
	}
	stderr := text.NewExcerpt(4 << 10)
	cmd := exec.CommandContext(ctx, "git", slices.Concat(options, args)...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = r.Dir, stdin, stdout, stderr
	cmd.Env = slices.Concat(WithoutRepositoryVariables(os.Environ()), fixedEnv, r.Env)
	// In a session of its own, git has no terminal to prompt on, and Ctrl-C cannot interrupt it in the middle of a
	// write. It is cancelled with SIGTERM, on which it removes its lock files.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 2 * time.Second

	err := cmd.Run()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // a signing agent may keep the pipes open
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("git %s: %w", args[0], ctx.Err())
	case isMissing(r.Dir):
		return problem.Failure("the folder %s has been moved or removed", r.Dir).WithFix("run again in its new place")
	case exited:
		return &Error{Command: args[0], ExitCode: exit.ExitCode(), Stderr: stderr.String()}
	default:
		return fmt.Errorf("git %s: %w", args[0], err)
	}
}

func isMissing(dir string) bool {
	_, err := os.Stat(dir)
	return dir != "" && errors.Is(err, fs.ErrNotExist)
}

// Run runs git and discards its output.
func (r Runner) Run(ctx context.Context, args ...string) error {
	return r.Stream(ctx, nil, nil, args...)
}

// Output returns what git prints, without the last newline.
func (r Runner) Output(ctx context.Context, args ...string) (string, error) {
	return r.OutputWithInput(ctx, "", args...)
}

// OutputWithInput is like Output, with input on the standard input of git.
func (r Runner) OutputWithInput(ctx context.Context, input string, args ...string) (string, error) {
	var stdout bytes.Buffer
	err := r.Stream(ctx, strings.NewReader(input), &stdout, args...)
	return strings.TrimSuffix(stdout.String(), "\n"), err
}

// List runs a command that has the -z option. It writes records to git and returns those that git prints, both
// separated by NUL bytes.
func (r Runner) List(ctx context.Context, records []string, args ...string) ([]string, error) {
	input := strings.Join(records, "\x00")
	if len(records) > 0 {
		input += "\x00"
	}
	out, err := r.OutputWithInput(ctx, input, args...)
	if out == "" {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00"), err
}

// WithoutRepositoryVariables returns env without the variables that point git at a repository, such as GIT_DIR.
func WithoutRepositoryVariables(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(repositoryVariables, name)
	})
}

var objectID = lazy.Regexp(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// IsID reports whether s is a whole object id, and so safe as an argument.
func IsID(s string) bool { return objectID.MatchString(s) }

// Short abbreviates an object id for people.
func Short(id string) string { return id[:min(len(id), 10)] }
