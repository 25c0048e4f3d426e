package mounts

import (
	"fmt"
	"path"
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// Lasting is the view of a box whose checkout and caches stay for the next one that names
// the same workspace. box tells its other volumes from those of other boxes.
func (p Policy) Lasting(workspace, box string) (View, error) {
	extras, err := p.extras()
	own := []Mount{
		{Volume: "workspace-" + workspace, Kept: true, Target: Workspace},
		{Volume: "kept-" + workspace, Kept: true, Target: kept},
	}
	return newView(kept, own, extras, box), err
}

// Throwaway is the view of a box that gets nothing that another box could write.
func (p Policy) Throwaway(box string) (View, error) {
	extras, err := p.extras()
	for i, m := range extras {
		if !m.ReadOnly {
			extras[i] = Mount{Volume: fmt.Sprint(box, "-", i), Target: m.Target}
		}
	}
	return newView(scratch, []Mount{{Volume: box, Target: Workspace}}, extras, box), err
}

// Blind is the view of a box that is to know nothing of the project.
func Blind(box string) View {
	return newView(scratch, []Mount{{Volume: box, Target: Workspace}}, nil, box)
}

func newView(keptDir string, own, extras []Mount, box string) View {
	all := slices.Concat(own, []Mount{{Target: "/tmp"}, {Target: "/var/tmp"}})
	for i, dir := range foldersInHome(extras) {
		all = append(all, Mount{Volume: fmt.Sprint(box, "-home-", i), Target: dir})
	}
	return View{Mounts: append(all, extras...), Kept: keptDir, Cache: keptDir + "/cache"}
}

// foldersInHome returns the folders above the mounts in Home, Home included. The engine
// would make them for root, and the box's user could then not write its own home.
func foldersInHome(extras []Mount) (folders []string) {
	isMounted := func(dir string) bool {
		return slices.ContainsFunc(extras, func(m Mount) bool { return within(dir, m.Target) })
	}
	for _, m := range extras {
		for dir := path.Dir(m.Target); within(dir, link.Home); dir = path.Dir(dir) {
			if !isMounted(dir) {
				folders = append(folders, dir)
			}
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}
