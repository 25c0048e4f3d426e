// Package mounts decides what a box may see: volumes of its own, and nothing of the
// host but the paths that the user names.
package mounts

import (
	"os"
	"path/filepath"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// Where things are in a box.
const (
	Workspace = "/workspace"

	kept    = "/.ralph-box/kept"
	scratch = "/var/tmp/kept"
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

// A Policy says what of the host must stay out of a box. Paths are absolute.
type Policy struct {
	Project string
	// GitDirs are the user's git directories, wherever they lie.
	GitDirs []string
	// Forbidden are paths that must not be in the project, as is the home folder.
	Forbidden []string
	// Extra are the user's own mounts. None may show one of the Sockets.
	Extra   []Mount
	Sockets []string
}

// A View is the outcome of a Policy.
type View struct {
	Mounts []Mount
	// As the box sees them: a folder that lasts as long as its checkout, and one for caches.
	Kept, Cache string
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
	if info, err := os.Lstat(filepath.Join(p.Project, ".ralph")); err == nil && !info.IsDir() {
		return problem.Usage(".ralph is a link or a file").WithFix("make it a real folder")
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
