package repo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

const gitlinkMode = "160000"

// A Survey is what a box is to start from, and how the checkout stands beside it.
type Survey struct {
	Rules   worktree.Rules
	Tracked []string // in the commit or the snapshot, in order

	Dirty   []string // in the checkout; reserved paths never are
	Ignored []string // files, and folders with a slash at the end

	mayFilter bool // some attribute file speaks of a filter, or has changed
}

// Present returns the tracked files and the new ones.
func (s Survey) Present() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Tracked, s.Dirty))))
}

// Survey looks at a commit, which may be "" for none, and at the checkout.
func (r *Repo) Survey(ctx context.Context, commit string, reserved []string) (Survey, error) {
	var status []string
	var statusErr error
	var looking sync.WaitGroup
	looking.Go(func() {
		// "dirty" keeps git from starting another git inside each submodule.
		status, statusErr = r.git.List(ctx, nil, "status", "-z", "--porcelain", "--no-renames",
			"--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty")
	})
	s := Survey{Rules: worktree.Rules{
		ObjectFormat:     r.objectFormat,
		Core:             r.coreSettings(),
		Shallow:          r.readCommon("shallow"),
		Excludes:         r.readUserFile(ctx, "core.excludesFile", "ignore") + "\n" + r.readCommon("info/exclude"),
		GlobalAttributes: r.readUserFile(ctx, "core.attributesFile", "attributes"),
		InfoAttributes:   r.readCommon("info/attributes"),
		Reserved:         reserved,
	}}
	var err error
	if commit != "" {
		err = r.describe(ctx, commit, &s)
	}
	looking.Wait()
	installed := s.ignoreInstalled()
	for _, record := range status {
		switch code, name := record[:2], record[3:]; {
		case code == "!!":
			s.Ignored = append(s.Ignored, name)
		case s.Rules.IsReserved(name):
		case liesIn(name, installed):
			s.Ignored = append(s.Ignored, folderAround(name, installed))
		default:
			s.Dirty = append(s.Dirty, name)
		}
	}
	s.Ignored = slices.Compact(s.Ignored)
	return s, cmp.Or(statusErr, err)
}

// describe fills in all that follows from the files of a commit or a tree.
func (r *Repo) describe(ctx context.Context, tree string, s *Survey) error {
	entries, err := r.git.List(ctx, nil, "ls-tree", "-r", "-z", tree)
	if err != nil {
		return err
	}
	s.Tracked, s.Rules.Submodules, s.Rules.IgnoreFiles = nil, nil, nil
	var files, ruleFiles, ruleIDs []string
	for _, entry := range entries {
		about, name, _ := strings.Cut(entry, "\t") // mode, type, id
		s.Tracked = append(s.Tracked, name)
		switch {
		case strings.HasPrefix(about, gitlinkMode):
			s.Rules.Submodules = append(s.Rules.Submodules, name)
		case !strings.HasPrefix(about, "100"): // a link
		case path.Base(name) == ".gitignore" || isAttributesFile(name):
			ruleFiles, ruleIDs = append(ruleFiles, name), append(ruleIDs, strings.Fields(about)[2])
		case !s.Rules.IsReserved(name):
			files = append(files, name)
		}
	}
	slices.Sort(s.Tracked)
	contents, err := r.readBlobs(ctx, ruleIDs)
	if err != nil {
		return err
	}
	system, _ := os.ReadFile("/etc/gitattributes")
	s.mayFilter = strings.Contains(s.Rules.GlobalAttributes+s.Rules.InfoAttributes+string(system), "filter")
	for i, name := range ruleFiles {
		if isAttributesFile(name) {
			s.mayFilter = s.mayFilter || bytes.Contains(contents[i], []byte("filter"))
		} else {
			s.Rules.IgnoreFiles = append(s.Rules.IgnoreFiles, folder.File{Name: name, Data: contents[i]})
		}
	}
	s.Rules.Filtered = map[string]worktree.Fingerprint{}
	if !s.mayFilter {
		return nil
	}
	filtered, err := r.filtered(ctx, tree, files)
	for _, name := range filtered {
		s.Rules.Filtered[name] = worktree.Fingerprint{}
	}
	return err
}

// coreSettings returns those by which git compares a file with its blob.
func (r *Repo) coreSettings() map[string]string {
	core := map[string]string{}
	for _, key := range []string{"autocrlf", "eol", "filemode", "ignorecase", "symlinks"} {
		if value, ok := r.config["core."+key]; ok {
			core[key] = value
		}
	}
	return core
}

// ignoreInstalled keeps what package managers write out of every snapshot, even
// in a project that has no ignore file yet. It returns the folders' names.
func (s *Survey) ignoreInstalled() []string {
	folders := slices.DeleteFunc([]string{"node_modules", ".venv"}, func(folder string) bool {
		return slices.ContainsFunc(s.Tracked, func(name string) bool { return liesIn(name, []string{folder}) })
	})
	for _, folder := range folders {
		s.Rules.Excludes += "\n" + folder + "/\n"
	}
	return folders
}

func liesIn(name string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		return strings.Contains(name, folder) && strings.Contains("/"+name, "/"+folder+"/")
	})
}

// folderAround returns the outermost of such folders that a name lies in.
func folderAround(name string, folders []string) string {
	parts := strings.Split(name, "/")
	i := slices.IndexFunc(parts, func(part string) bool { return slices.Contains(folders, part) })
	return path.Join(parts[:i+1]...) + "/"
}

func ignoreLine(name string) string {
	return "/" + strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(name) + "\n"
}

// Ignore keeps snapshots away from an untracked path.
func (s *Survey) Ignore(name string) { s.Rules.Excludes += "\n" + ignoreLine(name) }

// Exclude hides a file from `git status`, by a line in info/exclude.
func (r *Repo) Exclude(name string) error {
	pattern := ignoreLine(name)
	existing := r.readCommon("info/exclude")
	if strings.Contains("\n"+existing, "\n"+pattern) {
		return nil
	}
	f, err := folder.Dir(r.CommonDir).Open("info/exclude", os.O_WRONLY|os.O_CREATE|os.O_APPEND)
	if err != nil {
		return err
	}
	_, err = f.WriteString("\n# Written by ralph-box; `git add -f` tracks it.\n" + pattern)
	return errors.Join(err, f.Close())
}

func (r *Repo) readCommon(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.CommonDir, name))
	return string(data)
}

// readUserFile reads the file that a config key names, or git's default for it.
func (r *Repo) readUserFile(ctx context.Context, key, name string) string {
	file, err := r.git.Output(ctx, "config", "--type=path", "--get", key)
	if git.IsNo(err) {
		file = filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config")), "git", name)
	}
	if !filepath.IsAbs(file) { // in the project, where it may be an agent's link
		found, _ := r.Dir.Read(filepath.Clean(file))
		return string(found.Data)
	}
	data, _ := os.ReadFile(file)
	return string(data)
}
