package worktree

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
)

// ExtractArchive extracts a tar archive from the host over the checkout, and returns the names in it.
func (w Workspace) ExtractArchive(in io.Reader) (names []string, err error) {
	root, err := os.OpenRoot(string(w.Dir))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	archive := tar.NewReader(in)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return names, nil
		}
		if err != nil {
			return nil, err
		}
		if err := extract(root, header, archive); err != nil {
			return nil, err
		}
		names = append(names, header.Name)
	}
}

func extract(root *os.Root, header *tar.Header, content io.Reader) error {
	if err := root.MkdirAll(path.Dir(header.Name), 0o777); err != nil {
		return err
	}
	if err := root.RemoveAll(header.Name); err != nil {
		return err
	}
	switch header.Typeflag {
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, header.Name)
	case tar.TypeDir:
		return root.Mkdir(header.Name, 0o777)
	}
	f, err := root.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE, fs.FileMode(header.Mode))
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Close())
}
