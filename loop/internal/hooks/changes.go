package hooks

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// changes are how the project's files differ from the commit that the work began at.
type changes struct {
	files []string // those that are plain files now
	mark  string   // differs after any edit; empty if nothing has changed
}

func (c *call) isReserved(name string) bool {
	return worktree.Rules{Reserved: c.Reserved}.IsReserved(name)
}

func (c *call) changes(ctx context.Context) (found changes, err error) {
	records, err := c.git().List(ctx, nil, "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
	var names []string
	for _, record := range records {
		if name := record[len("XY "):]; !c.isReserved(name) {
			names = append(names, name)
		}
	}
	if c.Base != "" { // which a rebase may have taken away
		committed, _ := c.git().List(ctx, nil, "diff-tree", "-r", "-z", "--name-only", c.Base, "HEAD", "--")
		names = append(names, slices.DeleteFunc(committed, c.isReserved)...)
	}
	if len(names) == 0 {
		return found, err
	}
	slices.Sort(names) // staging a file moves it in git's list
	hash := sha256.New()
	for _, name := range slices.Compact(names) {
		fmt.Fprintln(hash, name)
		if info, err := os.Lstat(c.dir().Path(name)); err == nil {
			fmt.Fprintln(hash, info.Mode(), info.Size(), info.ModTime().UnixNano())
			if info.Mode().IsRegular() {
				found.files = append(found.files, name)
			}
		}
	}
	found.mark = fmt.Sprintf("%x", hash.Sum(nil))
	return found, err
}

// tree returns the tracked and the new files.
func (c *call) tree(ctx context.Context) (gate.Tree, error) {
	names, err := c.git().List(ctx, nil, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate")
	return worktree.TreeOnDisk(c.dir(), slices.DeleteFunc(names, func(name string) bool {
		_, gone := os.Lstat(c.dir().Path(name))
		return gone != nil || c.isReserved(name)
	})), err
}
