package claudehook

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// Changes are how the project's files differ from the commit that the work began at.
type Changes struct {
	Files       []string // the changed paths that are regular files now
	Fingerprint string   // differs after any edit; empty if nothing has changed
}

// FindChanges looks at the project's files, committed or not. It leaves out the reserved paths.
func FindChanges(ctx context.Context, settings link.HookSettings) (Changes, error) {
	g := git.Runner{Dir: settings.Dir}
	records, err := g.List(ctx, nil, "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
	var names []string
	for _, record := range records {
		names = append(names, record[len("XY "):])
	}
	if settings.Base != "" {
		// This fails if a rebase has taken the base away.
		committed, _ := g.List(ctx, nil, "diff-tree", "-r", "-z", "--name-only", settings.Base, "HEAD", "--")
		names = append(names, committed...)
	}
	names = slices.DeleteFunc(names, worktree.Rules{Reserved: settings.Reserved}.IsReserved)
	if len(names) == 0 {
		return Changes{}, err
	}

	slices.Sort(names) // staging a file moves it in git's list
	var changes Changes
	hash := sha256.New()
	for _, name := range slices.Compact(names) {
		fmt.Fprintln(hash, name)
		info, err := os.Lstat(folder.Dir(settings.Dir).Path(name))
		if err != nil {
			continue
		}
		fmt.Fprintln(hash, info.Mode(), info.Size(), info.ModTime().UnixNano())
		if info.Mode().IsRegular() {
			changes.Files = append(changes.Files, name)
		}
	}
	changes.Fingerprint = fmt.Sprintf("%x", hash.Sum(nil))
	return changes, err
}
