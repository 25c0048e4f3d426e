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

	"github.com/ralph-box/ralph-box/internal/base/folder"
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
	if name == "" || h.isReserved(name) || isForeign(name) || toolchains.IsGenerated(name) {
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

	if isRewritten, err := h.runFormatters(ctx, formatters, before); err != nil || !isRewritten {
		return err
	}
	if h.wasUnformatted(ctx, formatters, name) {
		return h.dir().Write(before)
	}
	h.tellAgent("The project's formatter has rewritten " + name + ". Read it again before you edit it.")
	return h.record(ctx, event.HookFormatted, name)
}

// runFormatters reports whether they have changed a file.
func (h *hook) runFormatters(ctx context.Context, formatters []gate.Gate, before folder.File) (bool, error) {
	var jobs []gaterun.Job
	for _, g := range formatters {
		g.Serial = true
		g.Timeout = formatTimeout
		name, _ := strings.CutPrefix(before.Name, g.Dir+"/")
		jobs = append(jobs, gaterun.Job{Gate: g, Script: g.Fix, Names: []string{name}, OwnHome: true})
	}
	if _, err := h.runJobs(ctx, jobs); err != nil {
		return false, err
	}
	after, err := h.dir().Read(before.Name)
	return !bytes.Equal(before.Data, after.Data), err
}

// wasUnformatted reports whether the formatters would rewrite a file's last committed version too. Then the project
// does not format that file. It tries a copy beside the file, so that the agent's own version is never at risk.
func (h *hook) wasUnformatted(ctx context.Context, formatters []gate.Gate, name string) bool {
	var committed bytes.Buffer
	if h.git().Stream(ctx, nil, &committed, "cat-file", "--filters", "HEAD:"+name) != nil {
		return false
	}
	trial := folder.File{Name: path.Join(path.Dir(name), "ralph_box_"+path.Base(name)), Data: committed.Bytes()}
	if h.dir().Write(trial) != nil {
		return false
	}
	defer func() { _ = h.dir().Delete(trial.Name) }()
	isRewritten, err := h.runFormatters(ctx, formatters, trial)
	return isRewritten && err == nil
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
