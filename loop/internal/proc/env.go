package proc

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Getenv returns the value of a variable in env, where the last one counts.
func Getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// LookPath is exec.LookPath in the supervisor's PATH.
func (s *Supervisor) LookPath(program string) (string, error) {
	if s.ownsProcess || strings.Contains(program, "/") {
		return exec.LookPath(program)
	}
	for _, dir := range filepath.SplitList(s.path) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if found, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
			return found, nil
		}
	}
	return "", &exec.Error{Name: program, Err: exec.ErrNotFound}
}
