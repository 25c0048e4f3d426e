package mounts

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/ralph-box/ralph-box/internal/folder"
)

// submoduleGitDirs lays each stand-in over its submodule's .git.
func (p Policy) submoduleGitDirs(private folder.Dir) ([]Mount, error) {
	var list []Mount
	for i, name := range slices.Sorted(maps.Keys(p.SubmoduleGitDirs)) {
		dir, target := filepath.Join(p.Project, name), path.Join(Workspace, name, ".git")
		switch info, err := os.Lstat(filepath.Join(dir, ".git")); {
		case err != nil || !isDir(dir):
		case info.IsDir():
			list = append(list, Mount{Source: p.SubmoduleGitDirs[name], Target: target, ReadOnly: true})
		case info.Mode().IsRegular(): // only a file can cover a file
			gitfile, detached := fmt.Sprint("gitfile-", i), fmt.Sprint(detachedGitDir, "-", i)
			if err := private.Write(folder.File{Name: gitfile, Data: []byte("gitdir: " + detached + "\n")}); err != nil {
				return nil, err
			}
			list = append(list,
				Mount{Source: private.Path(gitfile), Target: target, ReadOnly: true},
				Mount{Source: p.SubmoduleGitDirs[name], Target: detached, ReadOnly: true})
		}
	}
	return list, nil
}
