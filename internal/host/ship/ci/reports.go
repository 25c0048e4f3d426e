package ci

import (
	"errors"
	"fmt"
	"os"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
)

// WriteReports writes GitHub's outputs for the step, and the JUnit file unless junitName is empty.
func (r *Record) WriteReports(project folder.Dir, junitName string) error {
	githubErr := r.WriteGitHubStep()
	if junitName == "" {
		return githubErr
	}
	junitErr := writeFile(project, junitName, r.JUnit())
	return errors.Join(githubErr, junitErr)
}

// writeFile writes a file that the user has named. It follows no symbolic link that the box could have made.
func writeFile(project folder.Dir, name string, data []byte) error {
	dir, rest := hostfiles.Locate(project, name)
	if info, err := os.Lstat(dir.Path(rest)); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder", name)
	}
	if err := os.MkdirAll(string(dir), 0o755); err != nil {
		return err
	}
	return dir.Write(folder.File{Name: rest, Data: data})
}
