package folder

import (
	"io/fs"
	"os"
	"path"
	"syscall"
)

// Owner is a user and a group, by number.
type Owner struct{ UID, GID int }

// Owner returns who owns the directory.
func (d Dir) Owner() (Owner, error) {
	info, err := os.Stat(string(d))
	if err != nil {
		return Owner{}, err
	}
	return ownerOf(info), nil
}

// GiveTo hands all that root made in the directory to o. Like everything
// here that changes an owner, it acts only when root works for another user,
// who could otherwise no longer write their own project.
func (d Dir) GiveTo(o Owner) {
	if !actsFor(o) {
		return
	}
	d.walk(".", func(root *os.Root, name string, _ fs.DirEntry) { give(root, name, o) })
}

// Adopt hands the named files, and the directories above them, to the owner
// of d.
func (d Dir) Adopt(names []string) {
	o, err := d.Owner()
	if err != nil || !actsFor(o) {
		return
	}
	root, err := os.OpenRoot(string(d))
	if err != nil {
		return
	}
	defer root.Close()
	for _, name := range names {
		for ; name != "."; name = path.Dir(name) {
			give(root, name, o)
		}
	}
}

// adopt hands a new entry to the owner of its directory.
func adopt(parent *os.Root, name string) {
	if info, err := parent.Stat("."); err == nil && actsFor(ownerOf(info)) {
		give(parent, name, ownerOf(info))
	}
}

func give(root *os.Root, name string, o Owner) {
	if info, err := root.Lstat(name); err == nil && ownerOf(info).UID == 0 {
		_ = root.Lchown(name, o.UID, o.GID)
	}
}

func actsFor(o Owner) bool { return os.Geteuid() == 0 && o.UID != 0 }

func ownerOf(info fs.FileInfo) Owner {
	stat := info.Sys().(*syscall.Stat_t)
	return Owner{UID: int(stat.Uid), GID: int(stat.Gid)}
}
