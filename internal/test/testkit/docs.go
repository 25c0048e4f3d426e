package testkit

import (
	"os"
	"strings"
	"testing"
)

// Generated checks the part of a page that follows from the code. Under
// scripts/docs it writes that part instead.
func Generated(t testing.TB, path, want string) {
	t.Helper()
	const (
		begin = "<!-- scripts/docs writes from here -->\n"
		end   = "<!-- to here -->\n"
	)
	page, err := os.ReadFile(path)
	Must(t, err)
	before, rest, _ := strings.Cut(string(page), begin)
	got, after, found := strings.Cut(rest, end)
	want = "\n" + strings.TrimSpace(want) + "\n\n"
	switch {
	case !found:
		t.Errorf("%s has no generated part", path)
	case got == want:
	case os.Getenv("RALPH_WRITE_DOCS") == "":
		t.Errorf("%s is stale; run scripts/docs", path)
	default:
		Must(t, os.WriteFile(path, []byte(before+begin+want+end+after), 0o644))
	}
}
