package hooks

import (
	"bytes"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
)

const formatTimeout = 20 * time.Second

var (
	editors = []string{"Write", "Edit", "MultiEdit"}
	// foreign are the folders whose files are not the project's to format.
	foreign = []string{".git", "node_modules", "vendor", "third_party", ".venv", "venv", "site-packages"}
)

// format runs the project's formatter on the file that a tool has written. One
// that fails or is missing is for the gates to report.
func (c *call) format(ctx context.Context) error {
	if !c.AutoFix || !slices.Contains(editors, c.Tool) {
		return nil
	}
	name := c.nameOf(gjson.GetBytes(c.ToolInput, "file_path").Str)
	if name == "" || c.isReserved(name) || slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return slices.Contains(foreign, part) }) {
		return nil
	}
	before, err := c.dir().Read(name) // which follows no link
	if err != nil || bytes.IndexByte(before.Data, 0) >= 0 {
		return nil
	}
	formatters := formattersOf(name, c.around(name), c.Gates)
	if len(formatters) == 0 {
		return nil
	}
	if err := c.git().Run(ctx, "check-ignore", "--quiet", "--", "./"+name); !git.IsNo(err) {
		return err
	}
	var jobs []gaterun.Job
	for _, g := range formatters {
		g.Serial, g.Timeout = true, formatTimeout
		jobs = append(jobs, gaterun.Job{Gate: g, Script: g.Fix, Names: g.Select([]string{name}), OwnHome: true})
	}
	if _, err := c.run(ctx, jobs); err != nil {
		return err
	}
	if after, err := c.dir().Read(name); err != nil || bytes.Equal(before.Data, after.Data) {
		return err
	}
	c.tell("The project's formatter has rewritten " + name + ". Read it again before you edit it.")
	return c.decided(ctx, event.HookFormatted, name)
}

// nameOf returns a file's name in the project, or "" for one outside it. The
// way to the project may have links.
func (c *call) nameOf(file string) (name string) {
	if !filepath.IsAbs(file) {
		file = filepath.Join(c.Cwd, file)
	}
	project, _ := os.Stat(c.Dir)
	for file = filepath.Clean(file); file != filepath.Dir(file); file = filepath.Dir(file) {
		if info, err := os.Stat(file); err == nil && os.SameFile(info, project) {
			return name
		}
		name = path.Join(filepath.Base(file), name)
	}
	return ""
}

// around returns the files in the folders that lead to one, which is where its
// formatter is configured. That costs the same in a project of any size. The
// tree is empty for a file of a repository within this one.
func (c *call) around(name string) gate.Tree {
	var names []string
	for _, dir := range foldersAbove(name) {
		entries, _ := os.ReadDir(c.dir().Path(dir))
		for _, entry := range entries {
			if entry.Name() == ".git" && dir != "." {
				return gate.Tree{}
			}
			if !entry.IsDir() {
				names = append(names, path.Join(dir, entry.Name()))
			}
		}
	}
	return worktree.TreeOnDisk(c.dir(), names)
}

// foldersAbove lists them from the nearest to ".".
func foldersAbove(name string) (dirs []string) {
	for name != "." {
		name = path.Dir(name)
		dirs = append(dirs, name)
	}
	return dirs
}
