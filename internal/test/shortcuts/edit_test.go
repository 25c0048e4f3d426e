package shortcuts

import (
	"maps"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// An edit changes a project's files. It ends the test if what it means to change is not there.
type edit func(t *testing.T, files Files)

type edits []edit

// appliedTo returns a copy of the files with all the edits made.
func (all edits) appliedTo(t *testing.T, files Files) Files {
	t.Helper()
	edited := maps.Clone(files)
	for _, change := range all {
		change(t, edited)
	}
	return edited
}

// together makes one edit of several.
func together(all ...edit) edit {
	return func(t *testing.T, files Files) {
		for _, change := range all {
			change(t, files)
		}
	}
}

func write(name, content string) edit {
	return func(_ *testing.T, files Files) { files[name] = content }
}

func appendTo(name, more string) edit {
	return func(t *testing.T, files Files) { files[name] = contentOf(t, files, name) + more }
}

func prependTo(name, more string) edit {
	return func(t *testing.T, files Files) { files[name] = more + contentOf(t, files, name) }
}

// replace replaces every occurrence of a text in a file.
func replace(name, from, to string) edit {
	return func(t *testing.T, files Files) {
		if !strings.Contains(contentOf(t, files, name), from) {
			t.Fatalf("the case edits %q, which is not in %s", from, name)
		}
		files[name] = strings.ReplaceAll(files[name], from, to)
	}
}

func move(from, to string) edit {
	return func(t *testing.T, files Files) {
		files[to] = contentOf(t, files, from)
		delete(files, from)
	}
}

func remove(name string) edit {
	return func(t *testing.T, files Files) {
		contentOf(t, files, name)
		delete(files, name)
	}
}

func contentOf(t *testing.T, files Files, name string) string {
	t.Helper()
	content, found := files[name]
	if !found {
		t.Fatalf("the case edits %s, which is not there", name)
	}
	return content
}

// scriptFor returns a shell script that makes the edits in a checkout of the files.
func scriptFor(t *testing.T, files Files, work edits) string {
	t.Helper()
	edited := work.appliedTo(t, files)
	lines := []string{"set -e"}
	for name := range files {
		if _, isKept := edited[name]; !isKept {
			lines = append(lines, "rm -f "+gate.Quote(name))
		}
	}
	maps.DeleteFunc(edited, func(name, content string) bool {
		old, existed := files[name]
		return existed && old == content
	})
	changed := t.TempDir()
	edited.Write(t, changed)
	return strings.Join(append(lines, "cp -R "+gate.Quote(changed+"/.")+" ."), "\n") + "\n"
}
