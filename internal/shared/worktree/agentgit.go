package worktree

import (
	"context"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/base/folder"
)

// maxShelved bounds what an agent can have saved in one turn.
const maxShelved = 20

var objectIDs = lazy.Regexp(`\b([0-9a-f]{64}|[0-9a-f]{40})\b`)

// Shelved gives keep the work that is only in a git directory made by Lend:
// each stash, and each branch that is not checked out. That directory is the
// agent's, so git is never pointed at it. What the agent has damaged there is
// past saving, and no error.
func (w Workspace) Shelved(ctx context.Context, lent folder.Dir, base *Snapshot, keep Keeper) error {
	head, tips := refsIn(lent)
	delete(tips, head)
	if len(tips) == 0 {
		return nil
	}
	return w.withGitDir(index{}, func(g gitDir) error {
		g.copyObjects(ctx, lent)
		wanted := slices.Collect(maps.Keys(tips))
		if head != "" {
			wanted = append(wanted, "^"+head)
		}
		commits, _ := g.Feed(ctx, strings.Join(wanted, "\n")+"\n", "rev-list", "--ignore-missing", "--stdin", "--parents")

		saved := 0
		for line := range strings.Lines(commits) {
			commit, s := strings.Fields(line), &Snapshot{}
			if !tips[commit[0]] || saved == maxShelved || w.unshelve(ctx, g, commit, base, s) != nil || s.pack == nil {
				continue
			}
			err := keep(s)
			s.Close()
			if saved++; err != nil {
				return err
			}
		}
		return nil
	})
}

var looseObject = lazy.Regexp(`^objects/[0-9a-f]{2}/[0-9a-f]+$`)

// copyObjects takes plain files only, and no alternates or pack indexes.
func (g gitDir) copyObjects(ctx context.Context, from folder.Dir) {
	for _, name := range from.Names("objects") {
		source, err := from.Open(name, os.O_RDONLY)
		if err != nil {
			continue
		}
		if strings.HasSuffix(name, ".pack") {
			_ = g.Stream(ctx, source, nil, "index-pack", "--stdin")
		} else if looseObject.MatchString(name) {
			if target, err := folder.Dir(g.path).Open(name, os.O_WRONLY|os.O_CREATE); err == nil {
				_, _ = io.Copy(target, source)
				target.Close()
			}
		}
		source.Close()
	}
}

func refsIn(dir folder.Dir) (head string, tips map[string]bool) {
	read := func(name string) string {
		file, _ := dir.Read(name)
		return string(file.Data)
	}
	head = read("HEAD")
	if ref, ok := strings.CutPrefix(strings.TrimSpace(head), "ref: "); ok {
		head = read(ref)
	}
	tips = map[string]bool{}
	for _, name := range append(dir.Names("refs"), "packed-refs", "logs/refs/stash") {
		for _, id := range objectIDs.FindAllString(read(name), -1) {
			tips[id] = true
		}
	}
	return objectIDs.FindString(head), tips
}

// unshelve makes s from a commit, given with its parents, under the same rules
// as any snapshot.
func (w Workspace) unshelve(ctx context.Context, g gitDir, commit []string, base, s *Snapshot) error {
	changed, err := g.List(ctx, nil, "diff-tree", "-r", "-z", base.Tree, commit[0]+"^{tree}")
	if err != nil {
		return err
	}
	if len(commit) == 4 { // a stash's third parent, itself a root, has the untracked files
		untracked, err := g.List(ctx, nil, "diff-tree", "-r", "-z", "--root", "--no-commit-id", commit[3])
		if err != nil {
			return err
		}
		changed = append(changed, untracked...)
	}

	entries := map[string]string{}
	var added []string
	for record := range slices.Chunk(changed, 2) {
		fields, name := strings.Fields(record[0]), record[1] // :old-mode new-mode old-id new-id status
		if w.Rules.IsReserved(name) {
			continue
		}
		if entries[name] = fields[1] + " " + fields[3] + "\t" + name; fields[4] == "A" {
			added = append(added, name)
		}
	}
	_, ignored, err := w.splitIgnoredAtStart(ctx, g, added)
	if err != nil {
		return err
	}
	for _, name := range ignored {
		delete(entries, name)
	}
	if err := g.Run(ctx, "read-tree", base.Tree); err != nil {
		return err
	}
	if _, err := g.List(ctx, slices.Collect(maps.Values(entries)), "update-index", "-z", "--index-info"); err != nil {
		return err
	}
	return g.seal(ctx, base, s)
}
