package worktree

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
)

// largeIndex is the size of an index of some 3,000 files.
const largeIndex = 256 << 10

// An index is git's index file, held in memory where no agent can edit it.
type index struct {
	data []byte
	// Git distrusts entries that are as new as the file, so its time matters.
	written time.Time
}

func (i index) isLarge() bool { return len(i.data) > largeIndex }

// A gitDir is a git directory made from the rules alone.
type gitDir struct {
	git.Runner
	path    string
	isLarge bool // the project is
}

// withGitDir gives do a git directory that lasts for this one call.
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

func (w Workspace) makeGitDir(path string, from index) (gitDir, error) {
	g := gitDir{path: path, isLarge: from.isLarge(), Runner: git.Runner{Dir: string(w.Dir), Env: []string{
		"GIT_DIR=" + path, "GIT_WORK_TREE=" + string(w.Dir),
		// Read no settings but the ones written here.
		"HOME=" + path, "XDG_CONFIG_HOME=" + path, "GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "GIT_CONFIG_COUNT=0", "GIT_CONFIG_PARAMETERS=",
	}}}
	err := errors.Join(os.MkdirAll(filepath.Join(path, "refs"), 0o755), writeFiles(path, map[string]string{
		"HEAD":                    "ref: refs/heads/unborn\n",
		"config":                  w.config(path),
		"objects/info/alternates": w.History + "\n",
		"shallow":                 w.Rules.Shallow,
		"info/exclude":            w.Rules.Excludes,
		"info/attributes":         w.Rules.InfoAttributes,
		"info/global-attributes":  w.Rules.GlobalAttributes,
		"index":                   string(from.data),
	}))
	if err == nil && from.data != nil {
		err = os.Chtimes(filepath.Join(path, "index"), from.written, from.written)
	}
	return g, err
}

func (w Workspace) config(path string) string {
	var b strings.Builder
	if w.Rules.ObjectFormat == "sha256" {
		b.WriteString("[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n")
	}
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	b.WriteString("[user]\nname = Coding agent\nemail = agent@ralph-box.invalid\n[gc]\nauto = 0\n[core]\nbare = false\n")
	b.WriteString("fsync = none\n") // nothing here outlasts the box, and the host syncs what it is sent
	// These would skip some names without a word. The host refuses them aloud.
	b.WriteString("protectNTFS = false\nprotectHFS = false\n")
	fmt.Fprintf(&b, "attributesFile = \"%s\"\n", quoted(filepath.Join(path, "info/global-attributes")))
	for _, key := range slices.Sorted(maps.Keys(w.Rules.Core)) {
		fmt.Fprintf(&b, "%s = \"%s\"\n", key, quoted(w.Rules.Core[key]))
	}
	for _, name := range w.Rules.Submodules { // or `git submodule status` calls them uninitialised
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

// writeFiles passes over files without content.
func writeFiles(dir string, files map[string]string) error {
	for name, content := range files {
		if content == "" {
			continue
		}
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o644)); err != nil {
			return err
		}
	}
	return nil
}

// Lend replaces all that is in path with a git directory for the agent and the
// gates: branch is at commit, and s is staged.
func (w Workspace) Lend(path, branch, commit string, s *Snapshot) error {
	if err := folder.Dir(path).Empty(); err != nil {
		return err
	}
	for _, name := range w.Rules.Reserved {
		w.Rules.Excludes += "\n/" + name + "\n" // out of the way of git add and git clean
	}
	g, err := w.makeGitDir(path, s.index)
	if err != nil {
		return err
	}
	files := map[string]string{"HEAD": commit + "\n"}
	if branch != "" {
		files = map[string]string{"HEAD": "ref: refs/heads/" + branch + "\n", "refs/heads/" + branch: commit + "\n"}
	}
	return errors.Join(writeFiles(path, files), os.Mkdir(filepath.Join(path, "hooks"), 0o755), g.load(s))
}
