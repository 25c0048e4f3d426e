package claudehook

import (
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/link"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestFindChanges(t *testing.T) {
	t.Parallel()
	dir := NewRepo(t, Files{"a.txt": "a\n", "b.txt": "b\n"})
	settings := link.HookSettings{Dir: dir, Base: Sh(t, dir, "git rev-parse HEAD"), Reserved: []string{".ralph"}}
	after := func(script string) Changes {
		Sh(t, dir, script)
		changes, err := FindChanges(t.Context(), settings)
		Must(t, err)
		return changes
	}
	Equal(t, "with only reserved files", after("mkdir .ralph; touch .ralph/notes").Fingerprint, "")

	edited := after("rm a.txt; echo new > c.txt")
	Equal(t, "files", strings.Join(edited.Files, " "), "c.txt")
	committed := after("git add a.txt c.txt; git -c user.name=A -c user.email=a@localhost commit -qm Work")
	Equal(t, "after a commit", committed.Fingerprint, edited.Fingerprint)
	Equal(t, "is the same after an edit", after("echo more >> c.txt").Fingerprint == edited.Fingerprint, false)
}

func TestNameIn(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	Sh(t, root, "mkdir -p project/src; ln -s project link")
	in := Input{Cwd: root + "/project/src"}
	for file, want := range map[string]string{
		"a.go":                  "src/a.go",
		root + "/link/src/a.go": "src/a.go",
		"../../a.go":            "",
	} {
		Equal(t, file, in.NameIn(root+"/project", file), want)
	}
}
