package verifier

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// ReadSpecFile turns a Spec that names a Markdown file into a SpecFile. It leaves a feature's id as it is.
func (s *Scope) ReadSpecFile(project folder.Dir) error {
	if ext := strings.ToLower(filepath.Ext(s.Spec)); ext != ".md" && ext != ".markdown" {
		return nil
	}
	data, err := os.ReadFile(s.Spec)
	if err != nil {
		return problem.Usage("the spec cannot be read: %v", err).
			WithFix("correct --spec; it is a feature's id, or a Markdown file")
	}
	s.SpecFile = &folder.File{Name: specName(project, s.Spec), Data: data}
	s.Spec = ""
	return nil
}

// specName returns a file's path in the project, because many projects call every spec spec.md. For a file outside the
// project, it returns the base name.
func specName(project folder.Dir, path string) string {
	absolute, _ := filepath.Abs(path)
	resolved, _ := filepath.EvalSymlinks(absolute)
	if inside, err := filepath.Rel(string(project), resolved); err == nil && filepath.IsLocal(inside) {
		return inside
	}
	return filepath.Base(path)
}
