package worktree

import (
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// WriteAgentGitDir replaces all that is in path with a git directory for the agent and the gates to use. In it, branch
// points to commit and s is staged. Without a branch, HEAD is detached.
func (w Workspace) WriteAgentGitDir(path, branch, commit string, s *Snapshot) error {
	if err := folder.Dir(path).Empty(); err != nil {
		return err
	}
	for _, name := range w.Rules.Reserved {
		w.Rules.Excludes += "\n/" + name + "\n" // so that git add and git clean leave them alone
	}
	g, err := w.makeGitDir(path, s.index)
	if err != nil {
		return err
	}
	files := map[string]string{"HEAD": commit + "\n"}
	if branch != "" {
		files["HEAD"] = "ref: refs/heads/" + branch + "\n"
		files["refs/heads/"+branch] = commit + "\n"
	}
	if err := writeFiles(path, files); err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Join(path, "hooks"), 0o755); err != nil {
		return err
	}
	return g.load(s)
}

// maxShelved is the number of stashes and branches that are saved after one turn.
const maxShelved = 20

var objectIDs = lazy.Regexp(`\b([0-9a-f]{64}|[0-9a-f]{40})\b`)

// SaveStashesAndBranches calls save with the work that exists only in the agent's git directory: each stash, and each
// branch that is not checked out. The agent controls that directory, so git never runs in it; its objects are copied
// out instead. What the agent has damaged there cannot be saved, and is not an error.
func (w Workspace) SaveStashesAndBranches(
	ctx context.Context, agentGitDir folder.Dir, base *Snapshot, save SaveFunc,
) error {
	head, tips := readRefs(agentGitDir)
	delete(tips, head)
	if len(tips) == 0 {
		return nil
	}
	return w.withGitDir(index{}, func(g gitDir) error {
		g.copyObjects(ctx, agentGitDir)
		revisions := slices.Collect(maps.Keys(tips))
		if head != "" {
			revisions = append(revisions, "^"+head)
		}
		input := strings.Join(revisions, "\n") + "\n"
		commits, _ := g.OutputWithInput(ctx, input, "rev-list", "--ignore-missing", "--stdin", "--parents")

		saved := 0
		for line := range strings.Lines(commits) {
			ids := strings.Fields(line)
			commit, parents := ids[0], ids[1:]
			if !tips[commit] || saved == maxShelved {
				continue
			}
			s, err := w.snapshotCommit(ctx, g, base, commit, parents)
			if err != nil || s.pack == nil {
				continue
			}
			err = save(s)
			s.Close()
			if err != nil {
				return err
			}
			saved++
		}
		return nil
	})
}

var looseObject = lazy.Regexp(`^objects/[0-9a-f]{2}/[0-9a-f]+$`)

// copyObjects copies the loose objects and the packs of an untrusted git directory. It follows no alternates, and has
// git index each pack anew.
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

// readRefs returns the commit that a git directory has checked out, and every id in its refs and its stash log.
func readRefs(dir folder.Dir) (head string, tips map[string]bool) {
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

// snapshotCommit makes a snapshot of one of the agent's commits. Like any snapshot, it leaves out changes to reserved
// paths, and new files that were ignored when the run began.
func (w Workspace) snapshotCommit(
	ctx context.Context, g gitDir, base *Snapshot, commit string, parents []string,
) (*Snapshot, error) {
	records, err := g.List(ctx, nil, "diff-tree", "-r", "-z", base.Tree, commit+"^{tree}")
	if err != nil {
		return nil, err
	}
	if len(parents) == 3 { // the third parent of a stash is a root commit with the untracked files
		untracked, err := g.List(ctx, nil, "diff-tree", "-r", "-z", "--root", "--no-commit-id", parents[2])
		if err != nil {
			return nil, err
		}
		records = append(records, untracked...)
	}

	entries := map[string]string{}
	var added []string
	for _, d := range parseRawDiff(records) {
		if w.Rules.IsReserved(d.name) {
			continue
		}
		entries[d.name] = indexInfo(d.newMode, d.newID, d.name)
		if d.status == "A" {
			added = append(added, d.name)
		}
	}
	_, ignored, err := w.splitIgnoredAtStart(ctx, g, added)
	if err != nil {
		return nil, err
	}
	for _, name := range ignored {
		delete(entries, name)
	}
	if err := g.Run(ctx, "read-tree", base.Tree); err != nil {
		return nil, err
	}
	if err := g.setEntries(ctx, slices.Collect(maps.Values(entries))); err != nil {
		return nil, err
	}
	s := &Snapshot{}
	err = g.writeSnapshot(ctx, base, s)
	return s, err
}
