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

// ChownAll makes o the owner of everything in the directory that root owns. Like every change of owner in this package,
// it happens only when the process runs as root and o is another user. That user could otherwise no longer write their
// own files.
func (d Dir) ChownAll(o Owner) {
	if !isRootActingFor(o) {
		return
	}
	d.walk(".", func(root *os.Root, name string, _ fs.DirEntry) { chownFromRoot(root, name, o) })
}

// ChownToOwner gives the named files and their parent directories to the owner of d, if root owns them.
func (d Dir) ChownToOwner(names []string) {
	o, err := d.Owner()
	if err != nil || !isRootActingFor(o) {
		return
	}
	root, err := os.OpenRoot(string(d))
	if err != nil {
		return
	}
	defer root.Close()
	for _, name := range names {
		for ; name != "."; name = path.Dir(name) {
			chownFromRoot(root, name, o)
		}
	}
}

// inheritOwner gives a new entry to the owner of its directory.
func inheritOwner(parent *os.Root, name string) {
	if info, err := parent.Stat("."); err == nil && isRootActingFor(ownerOf(info)) {
		chownFromRoot(parent, name, ownerOf(info))
	}
}

func chownFromRoot(root *os.Root, name string, o Owner) {
	if info, err := root.Lstat(name); err == nil && ownerOf(info).UID == 0 {
		_ = root.Lchown(name, o.UID, o.GID)
	}
}

func isRootActingFor(o Owner) bool { return os.Geteuid() == 0 && o.UID != 0 }

func ownerOf(info fs.FileInfo) Owner {
	stat := info.Sys().(*syscall.Stat_t)
	return Owner{UID: int(stat.Uid), GID: int(stat.Gid)}
}
