package mounts

import (
	"crypto/sha256"
	"fmt"
	"path"
	"syscall"

	"github.com/ralph-box/ralph-box/internal/folder"
)

const (
	keptCache    = "/.ralph-box/cache"
	scratchCache = "/var/tmp/cache"
)

// Copy is the view of a box that gets a clone in place of the project, and
// nothing that another box could write. name tells its volumes from others'.
func (p Policy) Copy(name string) (View, error) {
	extras, err := p.extras()
	for i, m := range extras {
		if !m.ReadOnly {
			extras[i] = Mount{Volume: fmt.Sprint(name, "-", i), Target: m.Target}
		}
	}
	return View{
		GitDir: Workspace + "/.git", History: "/var/tmp/history", Cache: scratchCache,
		Mounts: append([]Mount{{Volume: name, Target: Workspace}, {Target: "/tmp"}, {Target: "/var/tmp"}}, extras...),
	}, err
}

// Blind is the view of a box that is to know nothing of the project.
func Blind(name string) View {
	return View{Mounts: []Mount{{Volume: name, Target: Workspace}, {Target: "/tmp"}, {Target: "/var/tmp"}}}
}

// addVolumes keeps what a box installs apart from what the host has.
func (p Policy) addVolumes(view *View) {
	view.Cache = scratchCache
	if p.KeepCache {
		view.Cache = keptCache
		view.Mounts = append(view.Mounts, Mount{Volume: "cache", Kept: true, Target: keptCache})
	}
	for _, name := range p.Dependencies {
		// The engine would follow a link that stands there.
		if folder.Dir(p.Project).Mkdir(name) == nil {
			volume := fmt.Sprintf("%.6x", sha256.Sum256([]byte(p.Image+"\x00"+name)))
			view.Mounts = append(view.Mounts, Mount{Volume: volume, Kept: true, Target: path.Join(Workspace, name)})
		}
	}
}

// Tidy removes the mount points that hold nothing, once the box is gone.
func (p Policy) Tidy() {
	for _, name := range append([]string{".ralph"}, p.Dependencies...) {
		if dir := folder.Dir(p.Project).Path(name); isDir(dir) {
			_ = syscall.Rmdir(dir)
		}
	}
}
