package hooks

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
)

// noteFiles returns a function that puts the files back as they are now, so that
// what the gates write does not become the agent's work. That goes on a branch of
// the box's own git directory first, from where the loop saves it.
func (c *call) noteFiles(ctx context.Context) (putBack func() error, err error) {
	scratch, err := os.MkdirTemp("", "ralph-box-hook-")
	if err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	g := c.git().WithEnv("GIT_INDEX_FILE=" + filepath.Join(scratch, "index"))
	g.Config = []string{"user.name=ralph-box", "user.email=ralph-box@localhost", "core.safecrlf=false"}
	paths := []string{"add", "--all", "--", "."}
	for _, name := range c.Reserved {
		paths = append(paths, ":(exclude,glob)["+name[:1]+"]"+name[1:], ":(exclude,glob)["+name[:1]+"]"+name[1:]+"/**") // git refuses a plain name that is ignored
	}
	take := func() (string, error) {
		if err := g.Run(ctx, paths...); err != nil {
			return "", err
		}
		return g.Output(ctx, "write-tree")
	}
	before := ""
	if err = g.Run(ctx, "read-tree", cmp.Or(c.Base, "HEAD")); err == nil {
		before, err = take()
	}
	if err != nil {
		os.RemoveAll(scratch)
		return nil, err
	}
	return func() error {
		defer os.RemoveAll(scratch)
		after, err := take()
		if err != nil || after == before {
			return err
		}
		commit, err := g.Output(ctx, "commit-tree", "-p", cmp.Or(c.Base, "HEAD"), "-m", "What the gates wrote", after)
		if err == nil {
			err = g.Run(ctx, "update-ref", "refs/heads/gate-writes/"+commit, commit)
		}
		if err != nil {
			return err
		}
		return g.Run(ctx, "read-tree", "-m", "-u", after, before)
	}, nil
}
