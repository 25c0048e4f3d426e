package task

import (
	"cmp"
	"errors"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/box"
	"github.com/ralph-box/ralph-box/internal/host/branch"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// A returnedTree makes a box's changes in the user's working tree.
type returnedTree struct {
	cmd    *command.Command
	source *box.Source
	saver  *branch.Saver
	// isPersons means that the changes come from a person in a shell, who may change protected files.
	isPersons bool

	// tree is what the box has made of the working tree, or "" if it has changed nothing.
	tree string
	// notApplied are the paths in which the working tree did not take it.
	notApplied []string
}

// finalTree returns the working tree with the box's changes.
func (h *returnedTree) finalTree() string { return cmp.Or(h.tree, h.source.UserTree.Tree) }

// take saves the box's tree first, and keeps it saved unless all of it could be applied.
func (h *returnedTree) take(tree string, pack *branch.Pack) error {
	if tree == h.source.UserTree.Tree {
		return nil
	}
	err := h.cmd.Repo.ReceiveStrict(h.cmd.LastingCtx, tree, pack)
	saved, saveErr := h.saver.Store(link.SaveRequest{Tree: tree, Why: event.SaveNotApplied}, h.saver.Base, pack)
	if saved.Ref == "" {
		return saveErr
	}
	if err == nil {
		err = h.apply(tree)
	}
	if err == nil && len(h.notApplied) == 0 {
		return h.cmd.Repo.DeleteSaved(h.cmd.LastingCtx, saved.Ref)
	}
	h.cmd.Emit(saved)
	if refusal, ok := errors.AsType[repo.Refusal](err); ok {
		return &event.Ending{
			Reason:  event.Rejected,
			Message: "your files are unchanged, since " + string(refusal),
			Fix:     "`git show " + saved.Ref + "` has the work",
		}
	}
	return err
}

func (h *returnedTree) apply(tree string) error {
	r, ctx := h.cmd.Repo, h.cmd.LastingCtx
	given, check := h.source.UserTree, h.source.TreeCheck(h.cmd)
	changed, err := r.Changed(ctx, given.Tree, tree)
	if err != nil {
		return err
	}
	changed = slices.DeleteFunc(changed, h.cmd.Files.IsReserved)
	if dir, found := check.PlantedRepository(given.Tree, tree, changed); found && !h.isPersons {
		return repo.Refusal("git would take " + dir + " for a repository, and obey its settings")
	}
	isUncommitted := func(name string) bool { return slices.Contains(given.Changed, name) }
	if slices.ContainsFunc(changed, isUncommitted) { // the user's own version is in no commit
		before := link.SaveRequest{Tree: given.Tree, Why: event.SaveBeforeFix}
		if err := h.saver.Keep(before, h.source.Position.Head.Commit, branch.EmptyPack()); err != nil {
			return err
		}
	}
	if err := check.KeepIgnored(given.Tree, tree); err != nil {
		return err
	}

	isOffLimits := h.source.IsOffLimits
	if h.isPersons {
		isOffLimits = h.cmd.Files.IsReserved
	}
	conflicts, err := r.Apply(ctx, given.Tree, tree, isOffLimits)
	if err != nil {
		return err
	}
	if len(conflicts) > 0 {
		h.cmd.Warnf("You have changed the same lines meanwhile, so your version stays of: %s",
			text.Line(text.List(conflicts), 1000))
	}
	protected := slices.DeleteFunc(changed, func(name string) bool { return !isOffLimits(name) })
	if len(protected) > 0 {
		h.cmd.Warnf("Left as it was, since your own tools would run it: %s; --allow-path PATH lets that path change",
			text.Line(text.List(protected), 1000))
	}
	h.tree = tree
	h.notApplied = slices.Concat(conflicts, protected)
	return nil
}
