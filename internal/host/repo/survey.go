package repo

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// A Survey lists the files of the commit or the snapshot that a box starts from, and how the checkout differs.
type Survey struct {
	// Rules are the git settings under which the box is to see those files.
	Rules worktree.Rules
	// Tracked are the files of the commit or the snapshot, sorted.
	Tracked []string
	// Dirty are the changed and new files in the checkout, without the reserved paths.
	Dirty []string
	// Ignored are the ignored files in the checkout, and the ignored folders with a slash at the end.
	Ignored []string

	mayFilter bool // Some attributes file mentions a filter, or has changed.
}

// Present returns the tracked files and the new ones.
func (s Survey) Present() []string {
	return sortedUnion(s.Tracked, s.Dirty)
}

// Survey lists the files of a commit, which may be "" for none, and the state of the checkout.
func (r *Repo) Survey(ctx context.Context, commit string, reserved []string) (Survey, error) {
	var status []string
	var statusErr error
	var statusDone sync.WaitGroup
	statusDone.Go(func() {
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
		err = r.surveyTree(ctx, commit, &s)
	}
	statusDone.Wait()
	installed := s.ignoreDependencyFolders()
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

// surveyTree fills in the parts of s that follow from the files of a commit or a tree.
func (r *Repo) surveyTree(ctx context.Context, tree string, s *Survey) error {
	entries, err := r.git.List(ctx, nil, "ls-tree", "-r", "-z", tree)
	if err != nil {
		return err
	}
	s.Tracked = nil
	s.Rules.Submodules = nil
	s.Rules.IgnoreFiles = nil
	var files, ruleFiles, ruleIDs []string
	for _, entry := range entries {
		about, name, _ := strings.Cut(entry, "\t") // mode, type, id
		s.Tracked = append(s.Tracked, name)
		switch {
		case strings.HasPrefix(about, gitlinkMode):
			s.Rules.Submodules = append(s.Rules.Submodules, name)
		case !isRegular(about): // A link has neither rules nor a filter.
		case path.Base(name) == ".gitignore" || isAttributesFile(name):
			ruleFiles = append(ruleFiles, name)
			ruleIDs = append(ruleIDs, strings.Fields(about)[2])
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

// coreSettings returns the core.* settings by which git compares a file with its blob.
func (r *Repo) coreSettings() map[string]string {
	core := map[string]string{}
	for _, key := range []string{"autocrlf", "eol", "filemode", "ignorecase", "symlinks"} {
		if value, ok := r.config["core."+key]; ok {
			core[key] = value
		}
	}
	return core
}

// ignoreDependencyFolders keeps what package managers write out of every snapshot, even in a project that has no
// ignore file yet. A folder with tracked files is exempt. It returns the names of the folders that it ignores.
func (s *Survey) ignoreDependencyFolders() (folders []string) {
	for _, dir := range toolchains.InstallFolders(s.Tracked) {
		isInside := func(name string) bool { return liesIn(name, []string{dir}) }
		if !slices.ContainsFunc(s.Tracked, isInside) {
			folders = append(folders, dir)
			s.Rules.Excludes += "\n" + dir + "/\n"
		}
	}
	return folders
}

// liesIn reports whether a path lies, at any depth, in a folder with one of these names.
func liesIn(name string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		// The first test spares most paths an allocation.
		return strings.Contains(name, folder) && strings.Contains("/"+name, "/"+folder+"/")
	})
}

// folderAround returns the path of the outermost folder around name that has one of these names.
func folderAround(name string, folders []string) string {
	parts := strings.Split(name, "/")
	i := slices.IndexFunc(parts, func(part string) bool { return slices.Contains(folders, part) })
	return path.Join(parts[:i+1]...) + "/"
}

// readUserFile reads the file that a config key names, or git's default for it.
func (r *Repo) readUserFile(ctx context.Context, key, name string) string {
	file, err := r.git.Output(ctx, "config", "--type=path", "--get", key)
	if git.IsNo(err) {
		configHome := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config"))
		file = filepath.Join(configHome, "git", name)
	}
	if !filepath.IsAbs(file) { // It is in the project, where an agent may have made it a link.
		found, _ := r.Dir.Read(filepath.Clean(file))
		return string(found.Data)
	}
	data, _ := os.ReadFile(file)
	return string(data)
}

// IsIgnored reports whether the checkout has an ignored file or folder at or above name.
func (s Survey) IsIgnored(name string) bool {
	return slices.ContainsFunc(s.Ignored, func(entry string) bool {
		return entry == name || strings.HasSuffix(entry, "/") && strings.HasPrefix(name+"/", entry)
	})
}
