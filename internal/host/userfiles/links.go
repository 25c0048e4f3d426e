package userfiles

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// maxLinks is how many links one path may pass, as in Linux.
const maxLinks = 40

var errProjectLink = errors.New("behind a link in the project")

// resolve returns an absolute path with no link in it. It follows the user's links, and none that lies in the project,
// since an agent or a stranger may have committed that.
func resolve(path, project string) (string, error) {
	resolved := "/"
	parts := strings.Split(path, "/")
	for links := 0; len(parts) > 0; {
		next := filepath.Join(resolved, parts[0])
		parts = parts[1:]
		info, err := os.Lstat(next)
		if err != nil {
			return "", err
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			resolved = next
			continue
		}

		if isWithin(next, project) {
			return "", errProjectLink
		}
		links++
		if links > maxLinks {
			return "", errCircle
		}
		target, err := os.Readlink(next)
		if err != nil {
			return "", err
		}
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		parts = append(strings.Split(target, "/"), parts...)
	}
	return resolved, nil
}

// isWithin reports whether a path is a folder or lies below it.
func isWithin(path, dir string) bool {
	below, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(below)
}
