package loop

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// The files in Settings.Kept. An agent can write them, so nothing but saved work and
// time depends on what they say.
const (
	imageNote   = "image"        // the image with which the dependencies were installed
	unsavedNote = "unsaved.json" // there while the checkout may hold work that the host lacks
)

// snapshotTimeout bounds a snapshot that is taken while an agent changes the files.
const snapshotTimeout = time.Minute

// A checkout is the state of the box's own copy of the project.
type checkout struct {
	workspace worktree.Workspace
	history   *worktree.History
	base      *worktree.Snapshot // of Settings.Base, the last accepted commit
	// lock keeps the next box out of the workspace until this one has gone.
	lock *flock.Flock

	keptFolders []string // the dependencies that an earlier box has left
	pinnedFiles map[string]worktree.Fingerprint
	// spared are the empty folders and their like that the install step, setup and init.sh
	// have made. A clean box gets those too. They are known once isSetUp.
	spared  []string
	isSetUp bool

	unsaved  *unsavedWork // nil between two iterations
	sentTree string       // of the latest snapshot
}

// unsavedWork tells the next box what it finds in the checkout, if this one is killed.
type unsavedWork struct{ Base, Feature string }

func (l *loop) gitDir() string { return path.Join(l.Dir, ".git") }

// openWorkspace gets the history, and saves what a killed box has left in the checkout. It
// returns the last box's base if that can be trusted, or else nil.
func (l *loop) openWorkspace(ctx context.Context) (earlier *worktree.Snapshot, err error) {
	if err := os.MkdirAll(l.Kept, 0o755); err != nil {
		return nil, err
	}
	l.lock = flock.New(l.Kept, flock.SetFlag(os.O_RDONLY))
	if _, err := l.lock.TryLockContext(ctx, 20*time.Millisecond); ctx.Err() != nil {
		return nil, err // any other error means a file system without such locks
	}
	l.workspace = worktree.Workspace{Dir: folder.Dir(l.Dir), History: path.Join(l.Kept, "history"), Rules: l.Rules}
	if l.Job == link.JobRescue { // the host checks saved work, so any history will do
		return nil, l.saveLeftovers()
	}
	l.history = l.workspace.OpenHistory()
	if earlier = l.history.Resume(l.History.Sum); earlier == nil {
		err = l.clone(l.Base)
	} else {
		err = l.fetch(l.Base)
	}
	if err != nil {
		return nil, err
	}
	return earlier, l.saveLeftovers()
}

// checkOut makes the workspace the base commit, with the files that the host adds to it.
func (l *loop) checkOut(earlier *worktree.Snapshot) (err error) {
	if l.Parallel && !l.workspace.CanMerge(l.linked, l.Base) {
		return problem.Usage("the box's git is too old to merge the work of several boxes").
			WithFix("use an image with git 2.38 or newer, or leave out --parallel")
	}
	if l.base, err = l.workspace.CheckOut(l.linked, l.Base, earlier, l.dependenciesToKeep); err != nil {
		return err
	}
	if err := l.writeNote(imageNote, []byte(l.Image)); err != nil {
		return err
	}
	if err := l.fetchPinned(); err != nil {
		return err
	}
	if l.GivenTree != "" {
		if err := l.receiveTree(l.base, l.GivenTree); err != nil {
			return err
		}
	}
	return link.Shown.Do(l.host, func(archive io.Reader) error {
		_, err := l.workspace.Unpack(archive)
		return err
	})
}

func (l *loop) dependenciesToKeep(names []string) []string {
	image, err := folder.Dir(l.Kept).Read(imageNote)
	if err != nil || string(image.Data) != l.Image || l.Checks.Install == gate.Off {
		return nil
	}
	l.keptFolders = slices.DeleteFunc(toolchains.DependencyFolders(gate.Tree{Names: names}), func(name string) bool {
		return len(l.workspace.Dir.Entries(name)) == 0
	})
	return l.keptFolders
}

// receiveTree replaces the files, which are as current has them, with the user's.
func (l *loop) receiveTree(current *worktree.Snapshot, tree string) error {
	return link.Given.Do(l.host, func(pack io.Reader) error { return l.workspace.Replace(l.linked, current, tree, pack) })
}

func (l *loop) clone(commit string) error {
	return link.Clone.Do(l.host, func(pack io.Reader) error { return l.history.Replace(l.linked, commit, pack) })
}

// fetch gets commit, which the host has just named.
func (l *loop) fetch(commit string) error {
	switch {
	case !l.history.IsIntact():
		l.noticef(event.Warning, "The box's copy of the history was changed, and is fetched again")
		return l.clone(commit)
	case commit == l.history.Tip():
		return nil
	default:
		return link.Fetch.Do(l.host, func(pack io.Reader) error { return l.history.Extend(l.linked, commit, pack) })
	}
}

// putInOrder follows whatever has run code of the project's or the agent's. It undoes
// what that did beyond the reach of a snapshot.
func (l *loop) putInOrder() (err error) {
	if err := l.fetch(l.history.Tip()); err != nil {
		return err
	}
	if !l.isSetUp {
		l.spared, err = l.workspace.Strays(l.linked)
		l.spared = append(l.spared, l.addedToSubmodules()...)
		slices.Sort(l.spared)
		return err
	}
	removed, err := l.workspace.Tidy(l.linked, l.spared)
	if len(removed) > 0 {
		l.noticef(event.Info, "Removed, since a commit cannot hold it: %s", text.Line(text.List(removed), 400))
	}
	return err
}

// catchUp readies the checkout for an iteration, and reports whether other boxes have
// landed since its last.
func (l *loop) catchUp(tip link.Tip) (moved bool, err error) {
	l.sentTree = ""
	if tip.Commit == l.Base {
		return false, nil
	}
	if err := l.fetch(tip.Commit); err != nil {
		return false, err
	}
	found, err := l.workspace.Take(l.linked, l.base) // the base, but for what init.sh has written
	if err != nil {
		return false, err
	}
	defer found.Close()
	if err := l.workspace.MoveFiles(l.linked, found, tip.Commit); err != nil {
		return false, err
	}
	return true, l.standOn(tip)
}

// standOn is for when the files have been taken to another box's commit.
func (l *loop) standOn(tip link.Tip) error {
	l.advanced = true
	return errors.Join(l.moveTo(tip.Commit), l.judge.Adopt(tip.Standing))
}

// sendSnapshot bounds what is lost with the workspace. It changes nothing, since an agent
// may be at work, and one that fails leaves it to the next.
func (l *loop) sendSnapshot(ctx context.Context) {
	if l.workspace.HasBlockingPipe() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, snapshotTimeout)
	defer cancel()
	work, err := l.workspace.Take(ctx, l.base)
	if err != nil {
		return
	}
	defer work.Close()
	if work.Tree != l.sentTree && work.Tree != l.base.Tree && l.keeper(event.WhySnapshot)(work) == nil {
		l.sentTree = work.Tree
	}
}

func (l *loop) writeNote(name string, data []byte) error {
	note := path.Join(l.Kept, name)
	return errors.Join(os.RemoveAll(note), os.MkdirAll(l.Kept, 0o755), os.WriteFile(note, data, 0o644))
}

// beginWork says that the checkout is about to get work that only this box has.
func (l *loop) beginWork(feature string) error {
	l.unsaved = &unsavedWork{Base: l.Base, Feature: feature}
	data, err := json.Marshal(l.unsaved)
	if err != nil {
		return err
	}
	return l.writeNote(unsavedNote, data)
}

// endWork says that the host has that work.
func (l *loop) endWork() error {
	l.unsaved = nil
	return folder.Dir(l.Kept).Delete(unsavedNote)
}

// saveLeftovers is for the work that a killed box has left in the checkout.
func (l *loop) saveLeftovers() error {
	file, err := folder.Dir(l.Kept).Read(unsavedNote)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var left unsavedWork
	if json.Unmarshal(file.Data, &left) != nil || !l.workspace.Has(l.linked, left.Base) { // as when it was on another branch
		left.Base = l.Base
	}
	keeper := func(why event.Why) worktree.Keeper {
		return func(s *worktree.Snapshot) error {
			_, err := link.Save.Upload(l.host, link.Leftovers{Tree: s.Tree, Why: why, Parent: left.Base, Feature: left.Feature}, s.Pack())
			return err
		}
	}
	if err := l.workspace.SaveLeftovers(l.linked, left.Base, keeper(event.WhyRecovered), keeper(event.WhyShelved)); err != nil {
		return fmt.Errorf("save the work that an earlier box has left: %w", err)
	}
	return l.endWork()
}

// leaveWorkspace returns what the next box needs in order to start quickly, if anything.
func (l *loop) leaveWorkspace() link.KeptHistory {
	if l.base == nil || l.Job.IsThrowaway() {
		return link.KeptHistory{}
	}
	sum, err := l.history.Leave(l.base)
	if err != nil {
		return link.KeptHistory{}
	}
	return link.KeptHistory{Tip: l.history.Tip(), Sum: sum}
}
