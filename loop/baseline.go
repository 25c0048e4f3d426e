package loop

import (
	"cmp"
	"context"
	"crypto/sha256"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/verdict"
)

// takeBaseline sets the project up, and finds how its gates end before any agent has run. If
// another box has found that already, it takes that box's results.
func (b *box) takeBaseline(ctx context.Context) (ignoredFiles, error) {
	var err error
	if b.settings.GateBaseline == nil {
		err = b.reportGates(ctx, event.StageBaseline)
	} else {
		err = b.adoptBaseline(ctx)
	}
	if err != nil || b.dependencies.exist() {
		return ignoredFiles{}, err
	}
	return measureIgnoredFiles(b.linked, b.checkout.Workspace, cmp.Or(b.initScript.files, b.checkout.Base()))
}

// adoptBaseline runs no gate. If an install step fails, the first attempt runs it again, and its
// agent hears why it failed.
func (b *box) adoptBaseline(ctx context.Context) error {
	installed, err := b.installAndInit(ctx, event.StageRestore)
	installed.Work.Close()
	if err != nil {
		return err
	}
	return b.judge.Adopt(b.settings.GateBaseline)
}

// reportGates tells the host how the gates end on the base commit.
func (b *box) reportGates(ctx context.Context, stage event.Stage) error {
	v, err := b.survey(ctx, stage)
	v.Work.Close()
	if err != nil {
		return err
	}
	forHost, err := v.ForHost()
	if err != nil {
		return err
	}
	_, err = link.ReportVerdict.Do(b.host, forHost)
	return err
}

// survey sets the project up, and runs the gates on files that no agent has changed. The caller
// closes the verdict's snapshot.
func (b *box) survey(ctx context.Context, stage event.Stage) (verdict.Verdict, error) {
	installed, err := b.installAndInit(ctx, stage)
	if err != nil || installed.Results.Blocking() != nil || b.settings.Checks.Skip {
		return installed, err
	}
	files := installed.Work
	if b.initScript.hasRun() {
		files.Close()
		if files, err = b.checkout.Snapshot(); err != nil {
			return verdict.Verdict{}, err
		}
	}
	return b.judge.Survey(ctx, stage, files)
}

// installAndInit runs the install steps and starts init.sh. The caller closes the verdict's snapshot.
func (b *box) installAndInit(ctx context.Context, stage event.Stage) (verdict.Verdict, error) {
	files, err := b.checkout.Snapshot()
	if err != nil {
		return verdict.Verdict{}, err
	}
	installed, err := b.judge.Prepare(ctx, stage, files)
	if err == nil {
		err = b.initScript.start(ctx, b.dependencies.commandEnv())
	}
	b.checkout.EndSetUp()
	return installed, err
}

// ignoredFiles is a checksum of all that is in the checkout but in no snapshot, from before any
// agent ran. While that stays the same, the gates would end the same way in a clean box. The zero
// value is for a project with dependencies, which is not measured.
type ignoredFiles struct {
	sum     [sha256.Size]byte
	measure func(*worktree.Snapshot) ([sha256.Size]byte, error)
}

func measureIgnoredFiles(ctx context.Context, w worktree.Workspace, s *worktree.Snapshot) (ignoredFiles, error) {
	measure := func(s *worktree.Snapshot) ([sha256.Size]byte, error) { return w.ChecksumUntracked(ctx, s) }
	sum, err := measure(s)
	return ignoredFiles{sum: sum, measure: measure}, err
}

// areUnchanged takes a snapshot of the files as they are now.
func (f ignoredFiles) areUnchanged(s *worktree.Snapshot) bool {
	if f.measure == nil {
		return false
	}
	sum, err := f.measure(s)
	return err == nil && sum == f.sum
}
