package branch

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/shared/guard"
)

// deflateRatio is more than zlib can shrink anything by. So a pack that is this much smaller than the
// limit on a file's size cannot hold a file that is too large.
const deflateRatio = 1100

// A TreeCheck checks the content of a tree that a box submits. It believes nothing that the box says of it.
type TreeCheck struct {
	Cmd       *command.Command
	Survey    *repo.Survey
	Protected guard.Policy
	// MayBeEmpty admits a tree that changes nothing.
	MayBeEmpty bool
}

// Admit takes in a tree that is to be committed on top of parent. It returns a repo.Refusal if the
// tree may not be committed, or else the changes that a person should review.
func (c TreeCheck) Admit(parent, tree string, pack *Pack) (review []string, err error) {
	r, ctx := c.Cmd.Repo, c.Cmd.LastingCtx
	if err := r.ReceiveStrict(ctx, tree, pack); err != nil {
		return nil, err
	}
	if err := r.CheckStorable(ctx, parent, tree, c.Survey); err != nil {
		return nil, err
	}
	edits, err := r.Edits(ctx, parent, tree)
	if err != nil {
		return nil, err
	}
	if len(edits) == 0 && !c.MayBeEmpty {
		return nil, repo.Refusal("nothing has changed")
	}
	var names []string
	for _, edit := range edits {
		if c.Cmd.Config.WouldReplacePlan(edit.Name) {
			return nil, repo.Refusal(edit.Name + " would be taken for the plan by the next run; use another name")
		}
		if c.Protected.Protects(edit.Name) {
			return nil, repo.Refusal(edit.Name + " is protected; leave it as it was")
		}
		names = append(names, edit.Name)
	}
	if dir, found := c.PlantedRepository(parent, tree, names); found {
		return nil, repo.Refusal("git would take " + dir + " for a repository, and obey its settings; remove that")
	}
	if pack.size > repo.MaxFileSize/deflateRatio {
		if err := c.refuseLargeFiles(parent, tree); err != nil {
			return nil, err
		}
	}
	return c.Protected.Review(edits), refuseSecrets(c.Cmd, parent, tree)
}

// PlantedRepository finds a folder that the changed paths make git take for a repository of its own.
func (c TreeCheck) PlantedRepository(before, after string, changed []string) (dir string, found bool) {
	lister := func(tree string) guard.Lister {
		return func(dir string) []string { return c.Cmd.Repo.Entries(c.Cmd.LastingCtx, tree, dir) }
	}
	return c.Protected.PlantedRepository(changed, lister(before), lister(after))
}

func (c TreeCheck) refuseLargeFiles(parent, tree string) error {
	large, err := c.Cmd.Repo.TooLarge(c.Cmd.LastingCtx, parent, tree)
	large = slices.DeleteFunc(large, c.Protected.Allows)
	if len(large) == 0 {
		return err
	}
	return repo.Refusal(text.List(large) + " is over 100 MB, which forges refuse; remove it or have git ignore it, " +
		"since only the user can allow it (--allow-path)")
}

// refuseSecrets returns a repo.Refusal for a tree that adds a known secret.
func refuseSecrets(cmd *command.Command, parent, tree string) error {
	names, err := cmd.Repo.FilesContaining(cmd.LastingCtx, parent, tree, cmd.Secrets.Set())
	if len(names) == 0 {
		return err
	}
	return repo.Refusal("the value of a secret is in " + text.Line(text.List(names), 500) +
		", as it is in the environment or an ignored secret file; remove it, and read it from there")
}

// KeepIgnored follows a box's change of the ignore rules, by adding to .git/info/exclude those of the
// user's files that it no longer ignores. They would otherwise enter the next box, and the next `git add -A`.
func (c TreeCheck) KeepIgnored(before, after string) error {
	exposed, err := c.Cmd.Repo.NoLongerIgnored(c.Cmd.LastingCtx, before, after, c.Survey.Ignored)
	exposed = slices.DeleteFunc(exposed, func(name string) bool {
		return c.Cmd.Files.IsReserved(strings.TrimSuffix(name, "/"))
	})
	for _, name := range exposed {
		excludeErr := c.Cmd.Repo.Exclude(name)
		err = cmp.Or(err, excludeErr)
	}
	if len(exposed) > 0 {
		c.Cmd.Warnf("The work takes files of yours out of .gitignore, so .git/info/exclude now has them: %s",
			text.Line(text.List(exposed), 1000))
	}
	return err
}
