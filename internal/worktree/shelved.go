package worktree

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/folder"
)

// maxShelved bounds what an agent can have saved in one turn.
const maxShelved = 20

var objectIDs = regexp.MustCompile(`\b([0-9a-f]{64}|[0-9a-f]{40})\b`)

// Shelved gives keep the work that is only in a git directory made by Lend:
// each stash, and each branch that is not checked out. Git is not run there,
// since its config is the agent's.
func (w Workspace) Shelved(ctx context.Context, lent string, base *Snapshot, keep Keeper) error {
	head, tips := refsIn(folder.Dir(lent))
	delete(tips, head)
	if len(tips) == 0 {
		return nil
	}
	w.History += "\n" + lent + "/objects"
	var commits []string
	if err := w.withGitDir(index{}, func(g gitDir) error {
		wanted := strings.Join(slices.Collect(maps.Keys(tips)), "\n") + "\n"
		if head != "" {
			wanted += "^" + head + "\n"
		}
		// What the agent has damaged there is past saving.
		out, _ := g.Feed(ctx, wanted, "rev-list", "--ignore-missing", "--stdin", "--parents")
		commits = strings.Split(out, "\n")
		return nil
	}); err != nil {
		return err
	}
	commits = slices.DeleteFunc(commits, func(line string) bool {
		id, _, _ := strings.Cut(line, " ")
		return !tips[id]
	})

	for _, line := range commits[:min(len(commits), maxShelved)] {
		s := &Snapshot{}
		if w.withGitDir(base.index, func(g gitDir) error { return w.unshelve(ctx, g, strings.Fields(line), base, s) }) != nil || s.pack == nil {
			continue
		}
		err := keep(s)
		s.Close()
		if err != nil {
			return err
		}
	}
	return nil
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
	if _, err := g.List(ctx, slices.Collect(maps.Values(entries)), "update-index", "-z", "--index-info"); err != nil {
		return err
	}
	return g.seal(ctx, base, s)
}
