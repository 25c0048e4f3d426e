package host

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/guard"
	"github.com/ralph-box/ralph-box/internal/link"
	"github.com/ralph-box/ralph-box/internal/text"
)

// recordGuarded notes the files that the user's tools run, before a box can
// change them.
func (r *run) recordGuarded() error {
	hooks, err := r.Repo.HookPaths(r.stopping)
	if err != nil {
		return err
	}
	skipped := slices.Concat(r.survey.Rules.Reserved, r.survey.Rules.Submodules, r.ignored.hidden)
	for _, name := range r.policy().Dependencies {
		if info, err := os.Lstat(r.Repo.Dir.Path(name)); r.engine != nil && err == nil && info.IsDir() { // a volume covers it
			skipped = append(skipped, name)
		}
	}
	r.guarded = guard.Record(r.Repo.Dir, guard.Policy{Paths: hooks, Allowed: r.Config.AllowPaths, Skipped: skipped})
	return nil
}

// undoGuarded is for when no box runs. What the user has committed since tip is
// theirs, and stays.
func (r *run) undoGuarded(start *guard.State, tip string) error {
	if start == nil {
		return nil
	}
	head, err := r.Repo.HeadIfAny(r.lasting)
	if err != nil {
		return err
	}
	committed, err := r.Repo.Changed(r.lasting, tip, cmp.Or(head.Commit, tip))
	if err != nil {
		return err
	}
	start.Skipped = append(start.Skipped, committed...)
	undone, err := start.Undo(r.Repo.Dir, r.keepUndone)
	if len(undone) > 0 {
		r.noticef(event.Warning, "Undone, since your own tools would run it: %s", text.Line(guard.List(undone), 1000))
	}
	return err
}

// keepUndone stores an archive outside the project, where nothing runs it.
func (r *run) keepUndone(archive io.Reader) error {
	content := bufio.NewReader(archive)
	if _, err := content.Peek(1); errors.Is(err, io.EOF) {
		return nil
	}
	dir := r.State.Path("undone")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(dir, r.id+"-*.tar")
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return fmt.Errorf("save what is to be undone: %w", err)
	}
	r.noticef(event.Info, "What is about to be undone is saved in %s", f.Name())
	return nil
}

func (r *run) saveUndone(_ link.None, archive io.Reader) (link.None, error) {
	// If the user has checked out something else, the files are theirs.
	if err := r.keepBranch(); err != nil {
		return link.None{}, err
	}
	return link.None{}, r.keepUndone(archive)
}

// screen is a second lock on the door: the loop undoes changes to protected
// files before it submits. It returns a refusal, or else what is to be reviewed.
func (r *run) screen(tree string) (refusal string, review []string, err error) {
	edits, err := r.Repo.Edits(r.lasting, r.head.Commit, tree)
	for _, e := range edits {
		if r.displaces(e.Name) {
			return text.Line(e.Name, 300) + " would be taken for the plan by the next run; use another name", nil, nil
		}
		if r.guarded.Protects(e.Name) {
			return text.Line(e.Name, 300) + " is protected; leave it as it was", nil, nil
		}
	}
	return "", r.guarded.Review(edits), err
}
