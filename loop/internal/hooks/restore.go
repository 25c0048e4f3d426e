package hooks

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/ralph-box/ralph-box/internal/base/git"
)

// A restorePoint is the project's files before the Stop hook runs the gates. They are restored
// afterwards, so that what the gates write does not become the agent's work.
type restorePoint struct {
	git      git.Runner // with an index of its own
	scratch  string     // the folder of that index
	base     string
	reserved []string
	tree     string
}

// newRestorePoint records the files as they are now. The caller calls restore.
func (h *hook) newRestorePoint(ctx context.Context) (*restorePoint, error) {
	scratch, err := os.MkdirTemp("", "ralph-box-hook-")
	if err != nil {
		return nil, err
	}
	p := &restorePoint{
		git:      h.git().WithEnv("GIT_INDEX_FILE=" + filepath.Join(scratch, "index")),
		scratch:  scratch,
		base:     cmp.Or(h.settings.Base, "HEAD"),
		reserved: h.settings.Reserved,
	}
	p.git.Config = []string{"user.name=ralph-box", "user.email=ralph-box@localhost", "core.safecrlf=false"}
	err = p.git.Run(ctx, "read-tree", p.base)
	if err == nil {
		p.tree, err = p.writeTree(ctx)
	}
	if err != nil {
		os.RemoveAll(scratch)
		return nil, err
	}
	return p, nil
}

// writeTree stores the files as they are, without the reserved paths.
func (p *restorePoint) writeTree(ctx context.Context) (string, error) {
	args := []string{"add", "--all", "--", "."}
	for _, name := range p.reserved {
		// Git refuses a plain name that is ignored, so its first letter is written as a pattern.
		exclude := ":(exclude,glob)[" + name[:1] + "]" + name[1:]
		args = append(args, exclude, exclude+"/**")
	}
	if err := p.git.Run(ctx, args...); err != nil {
		return "", err
	}
	return p.git.Output(ctx, "write-tree")
}

// restore puts the files back. What it undoes first goes on a branch of the box's own git
// directory, from where the loop saves it.
func (p *restorePoint) restore(ctx context.Context) error {
	defer os.RemoveAll(p.scratch)
	after, err := p.writeTree(ctx)
	if err != nil || after == p.tree {
		return err
	}
	commit, err := p.git.Output(ctx, "commit-tree", "-p", p.base, "-m", "What the gates wrote", after)
	if err != nil {
		return err
	}
	if err := p.git.Run(ctx, "update-ref", "refs/heads/gate-writes/"+commit, commit); err != nil {
		return err
	}
	return p.git.Run(ctx, "read-tree", "-m", "-u", after, p.tree)
}
