package branch

import (
	"io/fs"
	"path"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// archiveFolder matches a path that lies in a folder for finished plans.
var archiveFolder = lazy.Regexp(`(?i)(^|/)[._]?(archived?s?|completed?|done|finished|implemented)/`)

// NotePlanMove remembers that an agent has moved the plan. The run needs the plan where it is, so the move is made
// when the run ends, and only if the plan is finished then. No gate sees it, so it must be a move to an archive.
func (b *Branch) NotePlanMove(to string, isOffLimits func(name string) bool) {
	keepsName := strings.HasSuffix(to, path.Base(b.plan.Files.Plan))
	isPlain := fs.ValidPath(to) && !strings.Contains(strings.ToLower("/"+to), "/.git")
	if keepsName && isPlain && archiveFolder.MatchString(to) && !isOffLimits(to) {
		b.archive = to
	}
}

// archivePlan has the next commit of the plan's state make the move that NotePlanMove was told of.
func (b *Branch) archivePlan() {
	if b.archive == "" || !b.cmd.Repo.IsFreePath(b.cmd.LastingCtx, b.Head.Commit, b.archive) {
		return
	}
	if err := b.plan.Archive(b.archive); err != nil {
		b.cmd.Warnf("The plan stays where it is: %v", err)
	} else if b.plan.Record().ArchivedAs != "" {
		b.cmd.Infof("The plan is finished, and moves to %s as the agent has asked", b.archive)
	}
}

// liftArchivedPlan takes the plan out of its old place in the checkout, where it would keep git from following the
// move. The held version has all of the user's edits by then.
func (h *Homecoming) liftArchivedPlan() (putBack func() error, err error) {
	dir, name := h.cmd.Repo.Dir, h.files.Plan
	users, err := dir.Read(name)
	if err != nil || h.branch.plan.Record().ArchivedAs == "" {
		return func() error { return nil }, nil
	}
	return func() error { return dir.Write(users) }, dir.Delete(name)
}
