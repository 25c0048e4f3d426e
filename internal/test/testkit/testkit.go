// Package testkit holds what the tests of several packages share.
package testkit

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

// Must ends the test on any error.
func Must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// Contains checks that got has every piece.
func Contains(t testing.TB, got string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if !strings.Contains(got, piece) {
			t.Errorf("missing %q in:\n%s", piece, got)
		}
	}
}

// Lacks checks that got has none of the pieces.
func Lacks(t testing.TB, got string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if strings.Contains(got, piece) {
			t.Errorf("unexpected %q in:\n%s", piece, got)
		}
	}
}

// Equal checks that got is want. A failure calls the value by the name in what.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

var seed sync.Once

// Property is rapid.Check with a fixed seed, unless -rapid.seed gives another.
func Property(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	seed.Do(func() {
		if f := flag.Lookup("rapid.seed"); f.Value.String() == "0" {
			Must(t, f.Value.Set("1"))
		}
	})
	rapid.Check(t, property)
}

// Files maps names to contents.
type Files map[string]string

// Write writes the files below dir. Those that start with "#!" are executable.
func (files Files) Write(t testing.TB, dir string) {
	t.Helper()
	for name, content := range files {
		mode := os.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		name = filepath.Join(dir, name)
		Must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		Must(t, os.WriteFile(name, []byte(content), mode))
	}
}

// gitEnv keeps the settings of whoever runs the tests away from git.
var gitEnv = []string{
	"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
	"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=safe.directory", "GIT_CONFIG_VALUE_0=*",
}

// Sh runs a shell script that must succeed, and returns its trimmed output.
func Sh(t testing.TB, dir, script string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), gitEnv...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", script, err, out, &stderr)
	}
	return strings.TrimRight(string(out), "\n")
}

// NewRepo makes a git repository on main whose one commit holds the files.
func NewRepo(t testing.TB, files Files) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	files.Write(t, dir)
	Sh(t, dir, `git init -q -b main; git config user.name Tester; git config user.email tester@example.com
		git add -A; git commit -q --allow-empty -m start`)
	return dir
}
