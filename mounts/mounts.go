// Package mounts decides what a box may see: volumes of its own, and nothing of the
// host but the paths that the user names.
package mounts

import (
	"os"
	"path/filepath"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// Workspace is where a box has its checkout of the project.
const Workspace = "/workspace"

// The values of View.Kept, for a box whose checkout outlasts it and for one whose checkout does not.
const (
	keptDir          = "/.ralph-box/kept"
	temporaryKeptDir = "/var/tmp/kept"
)

// A Mount is a folder or a file that the box sees.
type Mount struct {
	Source   string // a path on the host; empty for a volume
	Target   string
	ReadOnly bool
	// Volume names a volume, which the box's user then owns. With neither Source nor Volume, the mount is an unnamed
	// volume with the owner and permissions that the folder has in the image.
	Volume string
	Kept   bool // the volume outlasts the box
}

// A Policy says what of the host must stay out of a box. Paths are absolute.
type Policy struct {
	Project string
	// GitDirs are the user's git directories, wherever they lie.
	GitDirs []string
	// Forbidden are paths that, like the home folder, must not be in the project or in a mount.
	Forbidden []string
	// Extra are the user's own mounts, from --mount.
	Extra []Mount
	// Sockets are the engine's sockets, which no mount may show.
	Sockets []string
}

// A View is what one box may see.
type View struct {
	Mounts []Mount
	Kept   string // a folder in the box that lasts as long as the box's checkout
	Cache  string // a folder in the box for the toolchains' caches
}

// Check refuses a project through which a box would see too much.
func (p Policy) Check() error {
	if p.HoldsHome() {
		return problem.Usage("the repository at %s holds your home folder, which a box must not see", p.Project).
			WithFix("run `git init` in the project's own folder")
	}
	for _, forbidden := range p.Forbidden {
		if contains(p.Project, forbidden) {
			return problem.Usage("%s is inside the project, where the box would see it", forbidden).
				WithFix("keep it elsewhere; RALPH_STATE_DIR moves ralph-box's state")
		}
	}
	if info, err := os.Lstat(filepath.Join(p.Project, ".ralph")); err == nil && !info.IsDir() {
		return problem.Usage(".ralph is a link or a file").WithFix("make it a real folder")
	}
	_, err := p.checkedExtras()
	return err
}

// HoldsHome reports whether the user's home folder is the project, or in it.
func (p Policy) HoldsHome() bool {
	home, err := os.UserHomeDir()
	return err == nil && contains(p.Project, home)
}

// contains reports whether name is dir or is below it, also by way of symbolic links. name need not exist.
func contains(dir, name string) bool {
	dirInfo, err := os.Stat(dir)
	if err != nil {
		return false
	}
	for ; name != filepath.Dir(name); name = filepath.Dir(name) {
		if resolved, err := filepath.EvalSymlinks(name); err == nil {
			name = resolved
		}
		if info, err := os.Stat(name); err == nil && os.SameFile(info, dirInfo) {
			return true
		}
	}
	return name == dir
}
