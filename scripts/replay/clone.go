package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/shared/guard"
)

// packFile carries a commit's files into the box, which gets the host's .ralph/ but no later history.
const packFile = ".ralph/replay.pack"

type commit struct{ id, tree, parent string }

// A clone is the scratch copy of the repository in which ralph-box runs. All runs share its state folder, and so its
// dependencies.
type clone struct {
	options
	git git.Runner
}

// openClone makes the clone in the work folder, or brings the one that is there up to date.
func openClone(ctx context.Context, o options) (*clone, error) {
	var err error
	if o.binary, err = exec.LookPath(o.binary); err != nil {
		return nil, err
	}
	for _, path := range []*string{&o.binary, &o.repository, &o.work} {
		if *path, err = filepath.Abs(*path); err != nil {
			return nil, err
		}
	}
	o.last, err = git.Runner{Dir: o.repository}.Output(ctx, "rev-parse", "--verify", o.last+"^{commit}")
	if err != nil {
		return nil, err
	}
	c := &clone{options: o, git: git.Runner{Dir: filepath.Join(o.work, "project")}}

	var config []byte
	if o.config != "" {
		if config, err = os.ReadFile(o.config); err != nil {
			return nil, err
		}
	}
	err = errors.Join(
		os.MkdirAll(o.out, 0o755),
		writeFile(filepath.Join(o.work, "config/ralph-box/config.yaml"), config),
		writeFile(filepath.Join(c.git.Dir, ".git/info/exclude"), []byte("/"+packFile+"\n")),
	)
	if err != nil {
		return nil, err
	}
	return c, c.runGit(ctx,
		[]string{"init", "--quiet"},
		[]string{"config", "user.name", "replay"},
		[]string{"config", "user.email", "replay@example.invalid"},
		// Some builds take their version from the tags.
		[]string{"fetch", "--quiet", "--tags", "--update-shallow", o.repository, o.last},
	)
}

func (c *clone) runGit(ctx context.Context, commands ...[]string) error {
	for _, command := range commands {
		if err := c.git.Run(ctx, command...); err != nil {
			return err
		}
	}
	return nil
}

// commits returns the range, the oldest first. A root commit is left out, since it has no parent to start from.
func (c *clone) commits(ctx context.Context) ([]commit, error) {
	list, err := c.git.Output(ctx, "log", "--first-parent", "--reverse", "--format=%H %T %P",
		fmt.Sprint("--max-count=", c.count), c.last)
	var commits []commit
	for line := range strings.Lines(list) {
		if ids := strings.Fields(line); len(ids) > 2 {
			commits = append(commits, commit{id: ids[0], tree: ids[1], parent: ids[2]})
		}
	}
	return commits, err
}

// replay has ralph-box judge one commit, unless the outcome follows from the names of its files.
func (c *clone) replay(ctx context.Context, change commit) (result, error) {
	files, err := c.git.List(ctx, nil, "diff-tree", "-r", "-z", "--name-only", change.parent, change.id)
	if err != nil {
		return result{}, err
	}
	if len(files) == 0 {
		return result{outcome: empty}, nil
	}
	if i := slices.IndexFunc(files, guard.Policy{}.Protects); i >= 0 {
		return result{outcome: protected, note: files[i]}, nil
	}
	if err := c.checkOutParent(ctx, change); err != nil {
		return result{}, err
	}
	message, err := c.git.Output(ctx, "log", "--max-count=1", "--format=%B", change.id)
	if err != nil {
		return result{}, err
	}
	return c.runTask(ctx, change, taskText(message))
}

// checkOutParent puts the clone at the commit's parent, and packs the files that the commit adds or changes.
func (c *clone) checkOutParent(ctx context.Context, change commit) error {
	err := c.runGit(ctx,
		[]string{"checkout", "--quiet", "--force", "-B", "main", change.parent},
		[]string{"clean", "--quiet", "--force", "-d", "-x"},
	)
	if err != nil {
		return err
	}
	trees := strings.NewReader(change.tree + "\n^" + change.parent + "^{tree}\n")
	var pack bytes.Buffer
	if err := c.git.Stream(ctx, trees, &pack, "pack-objects", "--quiet", "--revs", "--stdout"); err != nil {
		return err
	}
	return writeFile(filepath.Join(c.git.Dir, packFile), pack.Bytes())
}

// taskText words a commit's message as a task. The subject loses its colons, since a prefix such as "fix:" would give
// the task a type. The time makes it a new task, where ralph-box would remember the same words as done.
func taskText(message string) string {
	subject, body, _ := strings.Cut(message, "\n")
	subject = strings.ReplaceAll(subject, ":", " -")
	return fmt.Sprintf("%s\n%s\n\nReplayed at %s.", subject, body, time.Now().Format(time.RFC3339Nano))
}

// runTask runs ralph-box, keeps what it prints in the output folder, and reads the result from that.
func (c *clone) runTask(ctx context.Context, change commit, task string) (result, error) {
	// The agent makes the files those of the commit, so a second attempt does the same as the first.
	agent := fmt.Sprintf("git unpack-objects -q <%s && git read-tree --reset -u %s", packFile, change.tree)
	arguments := []string{
		"run", "--json", "--once", "--engine", c.engine, "--workspace", "copy", "--clean-run", "never",
		"--agent-cmd", agent,
	}
	cmd := exec.CommandContext(ctx, c.binary, slices.Concat(arguments, c.runArguments, []string{"--", task})...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.Dir = c.git.Dir
	cmd.Env = append(os.Environ(),
		"RALPH_REVIEW=off",
		"RALPH_STATE_DIR="+filepath.Join(c.work, "state"),
		"XDG_CONFIG_HOME="+filepath.Join(c.work, "config"),
	)
	var events, progress bytes.Buffer
	cmd.Stdout, cmd.Stderr = &events, &progress
	// The events tell more than the exit code does.
	if err := cmd.Run(); cmd.ProcessState == nil || ctx.Err() != nil {
		return result{}, err
	}
	name := filepath.Join(c.out, git.Short(change.id))
	err := errors.Join(writeFile(name+".jsonl", events.Bytes()), writeFile(name+".log", progress.Bytes()))
	if err != nil {
		return result{}, err
	}
	return readResult(events.Bytes(), progress.String())
}

func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}
