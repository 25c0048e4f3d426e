// Package mounts decides what a box may see: the project, with private
// stand-ins over its .git and .ralph, and nothing else of the host but the
// paths that the user names.
package mounts

import (
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/problem"
)

// Where things are in a box.
const (
	Workspace = "/workspace"
	History   = "/.ralph-box/history"

	detachedGitDir = "/.ralph-box/git"
)

// A Mount is a folder or a file that the box sees.
type Mount struct {
	Source   string // on the host; empty for space in the engine
	Target   string
	ReadOnly bool
	// Volume names space in the engine that belongs to the box's user. Without a
	// name it is open to whomever the image's folder is.
	Volume string
	Kept   bool // the volume outlasts the box
}

// A Policy says what a project is made of. Paths are absolute and hold no
// links, unless said otherwise.
type Policy struct {
	Project string
	// History is an object store with only what the base commit reaches.
	History string
	// Private is a folder for the stand-ins, of which "git" is the box's git
	// directory. Prepare empties it.
	Private string
	// GitDirs are the user's git directories, wherever they lie.
	GitDirs []string
	// Submodules, relative to Project, are read-only: no change in them could
	// be committed.
	Submodules []string
	// SubmoduleGitDirs are stand-ins for their git directories, by submodule.
	SubmoduleGitDirs map[string]string
	// Forbidden are paths that must not be in the project, as is the home folder.
	Forbidden []string
	// Dependencies, relative to Project, are covered by volumes, so that the
	// host's own stay as they are. Another Image gets other volumes.
	Dependencies []string
	Image        string
	// KeepCache asks for a volume for the package managers' downloads.
	KeepCache bool
	// Hidden are files, relative to Project, that the box sees as empty.
	Hidden []string
	// Extra are the user's own mounts. None may show one of the Sockets.
	Extra   []Mount
	Sockets []string
}

// A View is the outcome of a Policy.
type View struct {
	Mounts []Mount
	// As the box sees them: its own git directory, the objects, and a folder for caches.
	GitDir, History, Cache string
}

// Check refuses a project through which a box would see too much.
func (p Policy) Check() error {
	if p.HoldsHome() {
		return problem.Usage("the repository at %s holds your home folder, which a box must not see", p.Project).
			WithFix("run `git init` in the project's own folder")
	}
	for _, forbidden := range p.Forbidden {
		if holds(p.Project, forbidden) {
			return problem.Usage("%s is inside the project, where the box would see it", forbidden).
				WithFix("keep it elsewhere; RALPH_STATE_DIR moves ralph-box's state")
		}
	}
	for _, name := range []string{".git", ".ralph"} {
		info, err := os.Lstat(filepath.Join(p.Project, name))
		if err == nil && !info.IsDir() && (name != ".git" || !info.Mode().IsRegular()) {
			return problem.Usage("%s is a link or a file, and cannot be covered in the box", name).
				WithFix("make it a real folder")
		}
	}
	_, err := p.extras()
	return err
}

// HoldsHome reports whether the user's home folder is the project, or in it.
func (p Policy) HoldsHome() bool {
	home, err := os.UserHomeDir()
	return err == nil && holds(p.Project, home)
}

// holds reports whether dir is name or has it below, through links too.
func holds(dir, name string) bool {
	project, err := os.Stat(dir)
	if err != nil {
		return false
	}
	for ; name != filepath.Dir(name); name = filepath.Dir(name) {
		if resolved, err := filepath.EvalSymlinks(name); err == nil {
			name = resolved
		}
		if info, err := os.Stat(name); err == nil && os.SameFile(info, project) {
			return true
		}
	}
	return name == dir
}

// Prepare makes the stand-ins and the mount points, as the project's owner:
// the engine would make missing ones as root.
func (p Policy) Prepare() (View, error) {
	if err := p.Check(); err != nil {
		return View{}, err
	}
	project, private := folder.Dir(p.Project), folder.Dir(p.Private)
	owner, err := project.Owner()
	if err != nil {
		return View{}, err
	}
	if err := private.Empty(); err != nil {
		return View{}, err
	}
	for _, name := range []string{"git", "ralph", "empty"} {
		if err := os.MkdirAll(private.Path(name), 0o755); err != nil {
			return View{}, err
		}
	}
	defer private.GiveTo(owner)
	if err := project.Mkdir(".ralph"); err != nil {
		return View{}, err
	}

	view := View{GitDir: Workspace + "/.git", History: History, Mounts: []Mount{
		{Source: p.Project, Target: Workspace},
		{Source: private.Path("ralph"), Target: Workspace + "/.ralph"},
		{Source: p.History, Target: History, ReadOnly: true},
		{Target: "/tmp"},
		{Target: "/var/tmp"},
	}}
	if !isDir(project.Path(".git")) {
		// In a linked worktree .git is a file, and only a file can cover it.
		if err := private.Write(folder.File{Name: "gitfile", Data: []byte("gitdir: " + detachedGitDir + "\n")}); err != nil {
			return View{}, err
		}
		view.Mounts = append(view.Mounts, Mount{Source: private.Path("gitfile"), Target: view.GitDir, ReadOnly: true})
		view.GitDir = detachedGitDir
	}
	view.Mounts = append(view.Mounts, Mount{Source: private.Path("git"), Target: view.GitDir})
	view.Mounts = append(view.Mounts, p.otherRepositories(private.Path("empty"))...)
	standIns, err := p.submoduleGitDirs(private)
	if err != nil {
		return View{}, err
	}
	view.Mounts = append(view.Mounts, standIns...)
	p.addVolumes(&view)
	if err := private.Write(folder.File{Name: "hidden"}); err != nil {
		return View{}, err
	}
	extras, err := p.extras()
	view.Mounts = slices.Concat(view.Mounts, p.hide(private.Path("hidden")), extras)
	return view, err
}

// otherRepositories protects submodules, and hides every git directory in the
// project that is not .git itself.
func (p Policy) otherRepositories(empty string) []Mount {
	var list []Mount
	cover := func(source, dir string, mounted map[string]bool) {
		name, err := filepath.Rel(p.Project, dir)
		if err != nil || !filepath.IsLocal(name) || !isDir(dir) {
			return
		}
		for above := name; above != "."; above = filepath.Dir(above) {
			if mounted[above] {
				return
			}
		}
		mounted[name] = true
		list = append(list, Mount{Source: source, Target: path.Join(Workspace, name), ReadOnly: true})
	}
	hidden := map[string]bool{".git": true}
	for _, dir := range p.GitDirs {
		cover(empty, dir, hidden)
	}
	for _, name := range p.Submodules {
		dir := filepath.Join(p.Project, name)
		cover(dir, dir, map[string]bool{})
		if p.SubmoduleGitDirs[name] == "" {
			cover(empty, filepath.Join(dir, ".git"), hidden)
		}
	}
	return list
}

// isDir is false for a path with a link in it, which the engine would follow.
func isDir(name string) bool {
	resolved, err := filepath.EvalSymlinks(name)
	if err != nil || resolved != name {
		return false
	}
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}
