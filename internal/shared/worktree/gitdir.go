package worktree

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/git"
)

// largeIndex is the size of an index of some 3,000 files.
const largeIndex = 256 << 10

// An index is git's index file, held in memory where no agent can edit it.
type index struct {
	data []byte
	// written is when the file was last modified. Git rereads every file that is not older than its index, so the time
	// must be kept with the data.
	written time.Time
}

func (i index) isLarge() bool { return len(i.data) > largeIndex }

// A gitDir runs git on the checkout with a git directory that was made from the host's rules alone.
type gitDir struct {
	git.Runner
	path    string
	isLarge bool // the project has many files
}

// withGitDir calls do with a temporary git directory that starts with the given index.
func (w Workspace) withGitDir(from index, do func(gitDir) error) error {
	path, err := os.MkdirTemp(w.Temp, "snapshot-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(path)
	g, err := w.makeGitDir(path, from)
	if err != nil {
		return err
	}
	return do(g)
}

// runGit runs one git command in a temporary git directory.
func (w Workspace) runGit(ctx context.Context, from index, args ...string) error {
	return w.withGitDir(from, func(g gitDir) error { return g.Run(ctx, args...) })
}

func (w Workspace) makeGitDir(path string, from index) (gitDir, error) {
	if err := os.MkdirAll(filepath.Join(path, "refs"), 0o755); err != nil {
		return gitDir{}, err
	}
	err := writeFiles(path, map[string]string{
		"HEAD":                    "ref: refs/heads/unborn\n",
		"config":                  w.config(path),
		"objects/info/alternates": w.History + "\n",
		"shallow":                 w.Rules.Shallow,
		"info/exclude":            w.Rules.Excludes,
		"info/attributes":         w.Rules.InfoAttributes,
		"info/global-attributes":  w.Rules.GlobalAttributes,
		"index":                   string(from.data),
	})
	if err != nil {
		return gitDir{}, err
	}
	if from.data != nil {
		if err := os.Chtimes(filepath.Join(path, "index"), from.written, from.written); err != nil {
			return gitDir{}, err
		}
	}
	env := []string{
		"GIT_DIR=" + path, "GIT_WORK_TREE=" + string(w.Dir),
		// Git is to read no settings but the ones written here.
		"HOME=" + path, "XDG_CONFIG_HOME=" + path, "GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "GIT_CONFIG_COUNT=0", "GIT_CONFIG_PARAMETERS=",
	}
	return gitDir{Runner: git.Runner{Dir: string(w.Dir), Env: env}, path: path, isLarge: from.isLarge()}, nil
}

// config returns the config file for the git directory at path.
func (w Workspace) config(path string) string {
	var b strings.Builder
	if w.Rules.ObjectFormat == "sha256" {
		b.WriteString("[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n")
	}
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	b.WriteString("[user]\nname = Coding agent\nemail = agent@ralph-box.invalid\n")
	b.WriteString("[gc]\nauto = 0\n")
	b.WriteString("[core]\nbare = false\n")
	b.WriteString("fsync = none\n") // nothing here outlasts the box, and the host syncs what it is sent
	// With these on, git would silently skip some names. The host refuses such names with a message instead.
	b.WriteString("protectNTFS = false\nprotectHFS = false\n")
	fmt.Fprintf(&b, "attributesFile = \"%s\"\n", quoted(filepath.Join(path, "info/global-attributes")))
	for _, key := range slices.Sorted(maps.Keys(w.Rules.Core)) {
		fmt.Fprintf(&b, "%s = \"%s\"\n", key, quoted(w.Rules.Core[key]))
	}
	for _, name := range w.Rules.Submodules { // so that `git submodule status` shows them as initialised
		if _, err := os.Lstat(w.Dir.Path(name + "/.git")); err == nil {
			fmt.Fprintf(&b, "[submodule]\nactive = \":(literal)%s\"\n", quoted(name))
		}
	}
	return b.String()
}

func (g gitDir) readIndex() (index, error) {
	name := filepath.Join(g.path, "index")
	info, err := os.Stat(name)
	if err != nil {
		return index{}, err
	}
	data, err := os.ReadFile(name)
	return index{data: data, written: info.ModTime()}, err
}

// update runs update-index on each path.
func (g gitDir) update(ctx context.Context, paths []string, options ...string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := g.List(ctx, paths, slices.Concat([]string{"update-index", "-z"}, options, []string{"--stdin"})...)
	return err
}

// indexInfo formats an entry for setEntries. The mode "0" removes the path.
func indexInfo(mode, id, name string) string { return mode + " " + id + "\t" + name }

// setEntries puts entries into the index without looking at the files.
func (g gitDir) setEntries(ctx context.Context, entries []string, options ...string) error {
	_, err := g.List(ctx, entries, slices.Concat([]string{"update-index", "-z"}, options, []string{"--index-info"})...)
	return err
}

// A diffEntry is one path in the raw output of git's diff commands.
type diffEntry struct {
	name             string
	oldMode, newMode string
	oldID, newID     string
	status           string
}

// parseRawDiff reads pairs of records: ":old-mode new-mode old-id new-id status", and the path.
func parseRawDiff(records []string) []diffEntry {
	var entries []diffEntry
	for pair := range slices.Chunk(records, 2) {
		fields := strings.Fields(strings.TrimPrefix(pair[0], ":"))
		entries = append(entries, diffEntry{
			name:    pair[1],
			oldMode: fields[0],
			newMode: fields[1],
			oldID:   fields[2],
			newID:   fields[3],
			status:  fields[4],
		})
	}
	return entries
}

// writeFiles writes files below dir, and skips those with no content.
func writeFiles(dir string, files map[string]string) error {
	for name, content := range files {
		if content == "" {
			continue
		}
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}
