package mounts

import (
	"fmt"
	"path"
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// Lasting returns the view of a box whose checkout and caches are kept for the next box that names the same workspace.
// box is a unique name, which goes into the names of its other volumes.
func (p Policy) Lasting(workspace, box string) (View, error) {
	extras, err := p.checkedExtras()
	own := []Mount{
		{Volume: "workspace-" + workspace, Kept: true, Target: Workspace},
		{Volume: "kept-" + workspace, Kept: true, Target: keptDir},
	}
	return newView(keptDir, own, extras, box), err
}

// Throwaway returns the view of a box that shares nothing writable with another box. Each of the user's writable mounts
// is replaced by an empty volume.
func (p Policy) Throwaway(box string) (View, error) {
	extras, err := p.checkedExtras()
	for i, m := range extras {
		if !m.ReadOnly {
			extras[i] = Mount{Volume: fmt.Sprint(box, "-", i), Target: m.Target}
		}
	}
	return newView(temporaryKeptDir, []Mount{{Volume: box, Target: Workspace}}, extras, box), err
}

// Blind returns the view of a box that must know nothing of the project. It has none of the user's mounts.
func Blind(box string) View {
	return newView(temporaryKeptDir, []Mount{{Volume: box, Target: Workspace}}, nil, box)
}

func newView(kept string, own, extras []Mount, box string) View {
	all := slices.Concat(own, []Mount{{Target: "/tmp"}, {Target: "/var/tmp"}})
	for i, dir := range foldersInHome(extras) {
		all = append(all, Mount{Volume: fmt.Sprint(box, "-home-", i), Target: dir})
	}
	return View{Mounts: append(all, extras...), Kept: kept, Cache: kept + "/cache"}
}

// foldersInHome returns the folders above the mounts in the box's home folder, that folder included. Each needs a
// volume, because the engine would create it for root, and the box's user could then not write there.
func foldersInHome(extras []Mount) (folders []string) {
	isMounted := func(dir string) bool {
		return slices.ContainsFunc(extras, func(m Mount) bool { return isWithin(dir, m.Target) })
	}
	for _, m := range extras {
		for dir := path.Dir(m.Target); isWithin(dir, link.Home); dir = path.Dir(dir) {
			if !isMounted(dir) {
				folders = append(folders, dir)
			}
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}
