package hooks

import (
	"bytes"
	"context"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
)

const formatTimeout = 20 * time.Second

var (
	// editingTools are the tools of Claude Code that write a file.
	editingTools = []string{"Write", "Edit", "MultiEdit"}
	// foreignFolders hold files that are not the project's to format.
	foreignFolders = append(toolchains.ForeignFolders(), ".git", "third_party", "site-packages")
)

// format runs the project's formatter on the file that a tool has written. A formatter that fails
// or is missing is left for the gates to report.
func (h *hook) format(ctx context.Context) error {
	if !h.settings.AutoFix || !slices.Contains(editingTools, h.Tool) {
		return nil
	}
	name := h.NameIn(h.settings.Dir, gjson.GetBytes(h.ToolInput, "file_path").Str)
	if name == "" || h.isReserved(name) || isForeign(name) {
		return nil
	}
	before, err := h.dir().Read(name) // fails for a symbolic link
	if err != nil || bytes.IndexByte(before.Data, 0) >= 0 {
		return nil
	}
	formatters := toolchains.FormattersOf(name, h.filesAround(name), h.settings.Gates)
	if len(formatters) == 0 {
		return nil
	}
	if err := h.git().Run(ctx, "check-ignore", "--quiet", "--", "./"+name); !git.IsNo(err) {
		return err // nil if the file is ignored
	}

	var jobs []gaterun.Job
	for _, g := range formatters {
		g.Serial = true
		g.Timeout = formatTimeout
		jobs = append(jobs, gaterun.Job{Gate: g, Script: g.Fix, Names: g.SelectFiles([]string{name}), OwnHome: true})
	}
	if _, err := h.runJobs(ctx, jobs); err != nil {
		return err
	}
	if after, err := h.dir().Read(name); err != nil || bytes.Equal(before.Data, after.Data) {
		return err
	}
	h.tellAgent("The project's formatter has rewritten " + name + ". Read it again before you edit it.")
	return h.record(ctx, event.HookFormatted, name)
}

func isForeign(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if slices.Contains(foreignFolders, part) {
			return true
		}
	}
	return false
}

// filesAround returns the files in the folders that lead to a file, which is where its formatter
// is configured. That costs the same in a project of any size. The tree is empty for a file in a
// nested repository.
func (h *hook) filesAround(name string) gate.Tree {
	var names []string
	for _, dir := range foldersAbove(name) {
		entries, _ := os.ReadDir(h.dir().Path(dir))
		for _, entry := range entries {
			if entry.Name() == ".git" && dir != "." {
				return gate.Tree{}
			}
			if !entry.IsDir() {
				names = append(names, path.Join(dir, entry.Name()))
			}
		}
	}
	return worktree.TreeOnDisk(h.dir(), names)
}

// foldersAbove lists the folders that hold a file, from the nearest up to ".".
func foldersAbove(name string) (dirs []string) {
	for name != "." {
		name = path.Dir(name)
		dirs = append(dirs, name)
	}
	return dirs
}
