package host

import (
	"os"
	"path"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/mounts"
)

const coverInterval = 100 * time.Millisecond

// covers are the project's entries that a mount hides from the box, by name. If
// one is removed or replaced on the host, as `git clean -x` does to .ralph, the
// kernel lifts its mount and the box reaches the real thing. They are held
// open so that a replacement cannot get the same inode.
type covers struct {
	project folder.Dir
	opened  map[string]*os.File
}

func openCovers(project folder.Dir, list []mounts.Mount) (covers, error) {
	c := covers{project: project, opened: map[string]*os.File{}}
	for _, m := range list {
		name, inside := strings.CutPrefix(m.Target, mounts.Workspace+"/")
		if !inside || m.Volume != "" { // an agent may move the folder that holds its dependencies
			continue
		}
		f, err := os.Open(project.Path(name))
		if err != nil {
			return c, err
		}
		c.opened[name] = f
	}
	return c, nil
}

// check returns an ending if a cover has been lifted.
func (c covers) check() error {
	for name, f := range c.opened {
		before, _ := f.Stat()
		if now, err := os.Lstat(c.project.Path(name)); err != nil || !os.SameFile(before, now) {
			return &event.Ending{
				Reason:  event.Disturbed,
				Message: name + " was moved, removed or replaced during the run, which uncovered it in the box",
				Fix:     "check what is in it, then run again",
			}
		}
	}
	return nil
}

func (c covers) close() {
	for _, f := range c.opened {
		f.Close()
	}
}

// watchCovers ends the run when a cover is lifted.
func (r *run) watchCovers(until <-chan struct{}) {
	for r.check(r.covers.check()) == nil {
		select {
		case <-until:
			return
		case <-time.After(coverInterval):
		}
	}
}

// bringBack returns the named files to their places if the agent has moved the
// folder around one. Under its new name a secret file may not be ignored, and
// would be saved in git and removed.
func (c covers) bringBack(names []string) (err error) {
	for _, name := range names {
		if _, statErr := os.Lstat(c.project.Path(name)); statErr == nil || c.opened[name] == nil {
			continue
		}
		before, _ := c.opened[name].Stat()
		for _, other := range c.project.Names(".") {
			if now, _ := os.Lstat(c.project.Path(other)); path.Base(other) == path.Base(name) && os.SameFile(before, now) {
				if err = c.project.Mkdir(path.Dir(name)); err == nil {
					err = os.Rename(c.project.Path(other), c.project.Path(name))
				}
				break
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
