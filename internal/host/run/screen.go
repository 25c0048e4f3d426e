package run

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/shared/guard"
)

// deflateRatio is more than zlib can shrink anything by.
const deflateRatio = 1100

// findProtected adds to the usual protected paths those from which the user's git takes its
// hooks, and those that protected links lead to.
func (r *run) findProtected() error {
	hooks, err := r.Repo.HookPaths(r.stopping)
	r.protected = guard.Policy{Paths: hooks, Allowed: r.Config.AllowPaths}
	names := slices.DeleteFunc(slices.Concat(r.survey.Tracked, r.survey.Dirty, r.survey.Ignored), func(name string) bool {
		return !r.protected.Covers(name)
	})
	for len(names) > 0 {
		names = slices.DeleteFunc(r.Repo.LinkTargets(names), func(name string) bool { return slices.Contains(r.protected.Paths, name) })
		r.protected.Paths = append(r.protected.Paths, names...)
	}
	return err
}

// screen takes in a tree that is to be committed, and judges it by nothing that the box
// says. It returns a repo.Refusal, or else what is to be reviewed.
func (r *run) screen(tree string, pack *upload) (review []string, err error) {
	parent := r.head.Commit
	if err := r.Repo.ReceiveStrict(r.lasting, tree, pack); err != nil {
		return nil, err
	}
	if err := r.Repo.CheckStorable(r.lasting, parent, tree, &r.survey); err != nil {
		return nil, err
	}
	edits, err := r.Repo.Edits(r.lasting, parent, tree)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, e := range edits {
		if r.displaces(e.Name) {
			return nil, repo.Refusal(e.Name + " would be taken for the plan by the next run; use another name")
		}
		if r.protected.Protects(e.Name) {
			return nil, repo.Refusal(e.Name + " is protected; leave it as it was")
		}
		names = append(names, e.Name)
	}
	if dir, found := r.plantedRepository(parent, tree, names); found {
		return nil, repo.Refusal("git would take " + dir + " for a repository, and obey its settings; remove that")
	}
	if pack.size > repo.MaxFileSize/deflateRatio {
		large, err := r.Repo.TooLarge(r.lasting, parent, tree)
		if large = slices.DeleteFunc(large, r.protected.Allows); len(large) > 0 {
			err = repo.Refusal(text.List(large) + " is over 100 MB, which forges refuse; remove it or have git ignore it, " +
				"since only the user can allow it (--allow-path)")
		}
		if err != nil {
			return nil, err
		}
	}
	return r.protected.Review(edits), r.refuseSecrets(tree)
}

func (r *run) plantedRepository(before, after string, changed []string) (dir string, found bool) {
	lister := func(tree string) guard.Lister {
		return func(dir string) []string { return r.Repo.Entries(r.lasting, tree, dir) }
	}
	return r.protected.PlantedRepository(changed, lister(before), lister(after))
}

// refuseSecrets returns a repo.Refusal for a tree that adds a known secret.
func (r *run) refuseSecrets(tree string) error {
	names, err := r.Repo.Holding(r.lasting, r.head.Commit, tree, r.secrets)
	if len(names) == 0 {
		return err
	}
	return repo.Refusal("the value of a secret is in " + text.Line(text.List(names), 500) +
		", as it is in the environment or an ignored secret file; remove it, and read it from there")
}
