package repo

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/git"
	"github.com/ralph-box/ralph-box/internal/worktree"
)

const gitlinkMode = "160000"

// A Survey is the state of the working tree when a run begins.
type Survey struct {
	Rules   worktree.Rules
	Tracked []string
	Dirty   []string // reserved paths never are
	Ignored []string // files, and folders with a slash at the end
}

// Present returns the tracked files and the new ones.
func (s Survey) Present() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Tracked, s.Dirty))))
}

// Survey looks at the working tree as the user's git does.
func (r *Repo) Survey(ctx context.Context, head Head, reserved []string) (Survey, error) {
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
	if s.Tracked, err = r.git.List(ctx, nil, "ls-files", "-z"); err != nil {
		return s, err
	}
	// "dirty" keeps git from starting another git inside each submodule.
	status, err := r.git.List(ctx, nil, "status", "-z", "--porcelain", "--no-renames",
		"--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty")
	if err != nil {
		return s, err
	}
	present, installed := slices.Clone(s.Tracked), s.ignoreInstalled()
	for _, record := range status {
		code, name := record[:2], record[3:]
		if code == "!!" {
			s.Ignored = append(s.Ignored, name)
		}
		if code == "!!" || code == "??" {
			present = append(present, name) // an ignore file may ignore itself
		}
		if code != "!!" && !s.Rules.IsReserved(name) && !liesIn(name, installed) {
			s.Dirty = append(s.Dirty, name)
		}
	}
	for _, name := range present {
		if path.Base(name) != ".gitignore" {
			continue
		}
		if file, err := r.Dir.Read(name); err == nil {
			s.Rules.IgnoreFiles = append(s.Rules.IgnoreFiles, file)
		}
	}
	if head.Commit == "" {
		return s, nil
	}
	return s, r.findPinned(ctx, head.Commit, &s.Rules)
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
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.Contains("/"+name, "/"+folder+"/") })
}

// findPinned fills in the committed paths that a snapshot must leave as they are.
func (r *Repo) findPinned(ctx context.Context, commit string, rules *worktree.Rules) error {
	entries, err := r.git.List(ctx, nil, "ls-tree", "-r", "-z", commit)
	if err != nil {
		return err
	}
	var files []string
	for _, entry := range entries {
		switch _, name, _ := strings.Cut(entry, "\t"); {
		case strings.HasPrefix(entry, gitlinkMode):
			rules.Submodules = append(rules.Submodules, name)
		case !rules.IsReserved(name):
			files = append(files, name)
		}
	}
	filtered, err := r.filtered(ctx, files)
	rules.Filtered = map[string]worktree.Fingerprint{}
	for _, name := range filtered {
		if fingerprint, err := worktree.FingerprintOf(r.Dir, name); err == nil {
			rules.Filtered[name] = fingerprint
		}
	}
	return err
}

func ignoreLine(name string) string {
	return "/" + strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(name) + "\n"
}

// Ignore keeps snapshots away from an untracked path.
func (s *Survey) Ignore(name string) { s.Rules.Excludes += "\n" + ignoreLine(name) }

// IgnoreNested keeps snapshots out of the untracked repositories in a dirty
// tree. Git cannot store them, so they could not be put back.
func (s *Survey) IgnoreNested() {
	for _, name := range s.Dirty {
		if strings.HasSuffix(name, "/") { // as git lists one
			s.Ignore(name)
		}
	}
}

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
