package loop

import (
	"context"
	"errors"
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/loop/internal/checkout"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
	"github.com/ralph-box/ralph-box/loop/internal/verdict"
)

// dependencies are the packages and programs that the project's install steps bring.
type dependencies struct {
	env      *environment
	checkout *checkout.Checkout
	judge    *verdict.Judge // finds the install steps and runs them
	wereKept bool           // the checkout began with some that an earlier box had installed
}

// exist reports whether the checkout may hold any.
func (d *dependencies) exist() bool { return d.wereKept || len(d.judge.Project().Installs) > 0 }

// pathVariable returns PATH=..., with every folder of programs that the install steps brought.
func (d *dependencies) pathVariable() string {
	project := d.judge.Project()
	bin := slices.Clone(project.Bin)
	for _, g := range project.Gates {
		for _, dir := range g.Bin {
			if !slices.Contains(bin, dir) {
				bin = append(bin, dir)
			}
		}
	}
	return gaterun.PathWith(d.env.variables, d.checkout.Workspace.Dir, bin)
}

// commandEnv returns the variables for a command that may use those programs.
func (d *dependencies) commandEnv() []string {
	return append(slices.Clone(d.env.variables), d.pathVariable())
}

// reinstall brings the dependencies in line with the files. An install step that fails is no error
// here: the next attempt runs it again, and its agent hears why it failed.
func (d *dependencies) reinstall(ctx context.Context) error {
	files, err := d.checkout.Snapshot()
	if err != nil {
		return err
	}
	defer files.Close()
	_, err = d.judge.Prepare(ctx, event.StageRestore, files)
	return err
}

// discard removes the dependencies and the caches. They are suspect once a clean box has failed
// gates that passed in this one.
func (d *dependencies) discard() error {
	err := d.env.resetCache()
	tree, treeErr := d.checkout.Tree(d.checkout.Base())
	if d.judge.Checks.Install != gate.Off {
		for _, name := range toolchains.DependencyFolders(tree) {
			err = errors.Join(err, d.checkout.Workspace.Dir.Delete(name))
		}
	}
	d.judge.ForgetInstalls()
	return errors.Join(err, treeErr)
}
