package guard

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/ralph-box/ralph-box/internal/folder"
)

// save gives keep what undoing the changes would destroy. It is an archive and
// not a commit, since git stores no .git, and an ignored .envrc may hold secrets.
func save(dir folder.Dir, changes []Change, keep Keeper) error {
	temp, err := os.CreateTemp("", "undone-")
	if err != nil {
		return err
	}
	defer temp.Close()
	_ = os.Remove(temp.Name())

	archive, empty := tar.NewWriter(temp), true
	for _, c := range changes {
		if c.Kind == Setuid { // only the bit goes
			continue
		}
		dir.Search(c.Name, func(name string, info fs.FileInfo) bool {
			err, empty = errors.Join(err, add(archive, dir, name, info)), false
			return true
		})
	}
	if err == nil && !empty {
		err = archive.Close()
	}
	if err != nil {
		return err
	}
	if _, err := temp.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return keep(temp)
}

func add(archive *tar.Writer, dir folder.Dir, name string, info fs.FileInfo) (err error) {
	header := &tar.Header{Name: name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime()}
	switch info.Mode().Type() {
	case fs.ModeDir:
		header.Typeflag = tar.TypeDir
		return archive.WriteHeader(header)
	case fs.ModeSymlink:
		header.Typeflag = tar.TypeSymlink
		header.Linkname, err = dir.Readlink(name)
		return errors.Join(err, archive.WriteHeader(header))
	case 0:
		f, err := open(dir, name, info)
		if err != nil {
			return err
		}
		defer f.Close()
		header.Size = info.Size()
		if err = archive.WriteHeader(header); err == nil {
			_, err = io.CopyN(archive, f, header.Size)
		}
		return err
	default: // a pipe or a socket holds nothing
		return nil
	}
}
