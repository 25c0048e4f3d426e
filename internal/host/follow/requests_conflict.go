package follow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/ship/forge"
	"github.com/ralph-box/ralph-box/internal/shared/guard"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// resolveConflict merges the base into the request's branch if the two conflict. A branch that is only behind is left
// as it is.
func (r *followedRequest) resolveConflict() error {
	merge, tree, err := r.findConflicts()
	r.noteProblem(fmt.Sprintf("Conflicts of request %d are not followed", r.Number), err)
	if merge == nil {
		return nil
	}
	// It stays the same conflict while the base moves on. Git names a file that is in a folder's way after its commit.
	files := strings.ReplaceAll(fmt.Sprint(merge.Conflicts.Files), r.baseTip, "")
	if tree, err = r.mergeHostFiles(tree, merge); err != nil {
		return err
	}
	if offLimits := slices.DeleteFunc(slices.Clone(merge.Conflicts.Files), r.mayResolve); len(offLimits) > 0 {
		r.noteStuck()
		id := newWorkID("protected", r.Number, fmt.Sprint(offLimits), "")
		return r.noteOnce(id, unresolvableWords(r.Base, offLimits))
	}

	said := r.exchangeOn(link.Conflict)
	c := concern{
		id:   newWorkID(link.Conflict, r.Number, r.tip, fmt.Sprint(r.tip, files, lastWish(said))),
		what: "the conflict with " + forge.Quote(r.Base),
		feature: plan.Feature{
			Description: "chore: Merge " + repo.Defuse(r.Base) + ", and resolve its conflicts",
			Details:     paragraphs(describeConflicts(merge.Conflicts), quoteComments(said)),
		},
		work: link.ForgeWork{Origin: link.Conflict, Merge: merge},
	}
	if toTry, err := r.thoseToTry([]concern{c}); err != nil || len(toTry) == 0 {
		return err
	}
	if err := r.startMerge(tree, merge); err != nil {
		return err
	}
	return r.try([]concern{c}, "merge-"+c.id.state(), merge.Start)
}

// findConflicts returns the merge with the base and its tree, or nil if that has no conflict.
func (r *followedRequest) findConflicts() (_ *link.Merge, tree string, _ error) {
	fork := r.cmd.Repo.MergeBase(r.ctx, r.tip, r.baseTip)
	if fork == "" || fork == r.baseTip {
		return nil, "", nil
	}
	tree, conflicts, err := r.cmd.Repo.TryMerge(r.ctx, r.tip, r.baseTip)
	if err != nil || len(conflicts.Files) == 0 {
		return nil, "", err
	}
	return &link.Merge{Request: r.tip, Base: r.baseTip, Fork: fork, Conflicts: conflicts}, tree, nil
}

// describeConflicts tells the agent and the reviewer what is left to resolve.
func describeConflicts(c worktree.Conflicts) string {
	if len(c.Files) == 0 {
		return "No conflict is left in any file, but the two sides have to pass the gates together."
	}
	files := "These files conflict:\n" + strings.Join(c.Files, "\n")
	return text.TrimMiddle(paragraphs(files, strings.Join(c.Unmarked, "\n")), maxBody)
}

// mayResolve reports whether a conflicting path is one that an agent can and may change.
func (r *followedRequest) mayResolve(name string) bool {
	project := r.cmd.Repo
	isFiltered, _ := project.IsFiltered(r.ctx, r.baseTip, name)
	isProtected := guard.Policy{Allowed: r.cmd.Config.AllowPaths}.Protects(name)
	isSubmodule := project.IsSubmodule(r.ctx, r.baseTip, name) || project.IsSubmodule(r.ctx, r.tip, name)
	return name != "." && !isFiltered && !isProtected && !isSubmodule && !r.cmd.Files.IsReserved(name)
}

// mergeHostFiles settles the conflicts in a tracked plan and progress file, which are the host's to write. It takes
// them out of the merge's conflicts, and returns the tree with their merged versions.
func (r *followedRequest) mergeHostFiles(tree string, merge *link.Merge) (string, error) {
	layout := r.cmd.Config.Layout(r.cmd.Repo.Dir) // the project's, even in a run on one task
	var settled []folder.File
	for _, name := range []string{layout.Plan, layout.Progress} {
		i := slices.Index(merge.Conflicts.Files, name)
		if i < 0 {
			continue
		}
		var versions []folder.File
		for _, commit := range []string{merge.Fork, merge.Request, merge.Base} {
			file, err := r.cmd.Repo.ReadAt(r.ctx, commit, name)
			if err != nil {
				return "", err
			}
			versions = append(versions, file)
		}
		atFork, inRequest, onBase := versions[0], versions[1], versions[2]
		if inRequest.Data == nil || onBase.Data == nil {
			continue
		}
		merged, err := layout.Merge(name, atFork.Data, inRequest.Data, onBase.Data)
		if err != nil {
			return "", err
		}
		onBase.Data = merged
		settled = append(settled, onBase)
		merge.Conflicts.Files = slices.Delete(merge.Conflicts.Files, i, i+1)
	}
	return r.cmd.Repo.Overlay(r.ctx, tree, settled, nil)
}

// startMerge makes the two commits from which a resolution starts.
func (r *followedRequest) startMerge(tree string, merge *link.Merge) (err error) {
	project := r.cmd.Repo
	if merge.Marked, err = project.ScratchCommit(r.ctx, tree, "Merge, with conflicts", r.tip, r.baseTip); err != nil {
		return err
	}
	if tree, err = project.WithFilesOf(r.ctx, tree, r.baseTip, merge.Conflicts.Files); err != nil {
		return err
	}
	merge.Start, err = project.ScratchCommit(r.ctx, tree, scratchSubject, merge.Marked)
	return err
}
