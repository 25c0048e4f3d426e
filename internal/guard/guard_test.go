package guard

import (
	"encoding/json"
	"errors"
	"io"
	"testing"

	"github.com/ralph-box/ralph-box/internal/folder"
	. "github.com/ralph-box/ralph-box/internal/testkit"
)

func discard(io.Reader) error { return nil }

func TestUndo(t *testing.T) {
	for name, c := range map[string]struct{ before, change, undone, after string }{
		"a link in a folder's place": {
			"mkdir .claude; echo mine > .claude/settings.json", "mv .claude other; ln -s other .claude; echo new > other/settings.json",
			".claude (protected), .claude/settings.json (protected)", "grep mine .claude/settings.json; grep new other/settings.json",
		},
		"what a protected link leads to": {"echo mine > env; ln -s env .envrc", "echo new > env", "env (protected)", "grep mine .envrc"},
		"a link that is turned":          {"ln -s a .envrc", "ln -sf b .envrc", ".envrc (protected)", "test $(readlink .envrc) = a"},
		"an empty file":                  {"touch .envrc", "echo new > .envrc", ".envrc (protected)", "test -f .envrc; test ! -s .envrc"},
		"other letters, further down":    {"mkdir app", "mkdir app/.VSCode; touch app/.VSCode/x", "app/.VSCode/x (protected)", "rmdir app"},
		"an installed package":           {"true", "mkdir -p node_modules/a; touch node_modules/a/.envrc", "", "true"},
		"a repository among other files": {"touch README", "mkdir objects refs; touch HEAD", "HEAD (a nested git repository)", "rm README; test ! -e HEAD"},
		"a .git file":                    {"mkdir a", "echo gitdir: b > a/.git", "a/.git (a nested git repository)", "rmdir a"},
		"a repository that is removed":   {"git init -q a", "rm -rf a", "", "test ! -e a"},
		"work in the user's repository":  {"git init -q a", "cd a; git -c user.name=a -c user.email=a@b commit -qm a --allow-empty; git branch config", "", "true"},
		"a setuid file with new content": {"touch a; chmod 4755 a", "echo new > a; chmod 4755 a", "a (setuid or setgid)", "grep new a; test ! -u a"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			Sh(t, dir, c.before)
			var start State
			data, err := json.Marshal(Record(folder.Dir(dir), Policy{}))
			Must(t, err, json.Unmarshal(data, &start))
			Sh(t, dir, c.change)
			undone, err := start.Undo(folder.Dir(dir), discard)
			Must(t, err)
			Equal(t, "undone", List(undone), c.undone)
			Sh(t, dir, c.after)
		})
	}
}

func TestNothingIsUndoneThatIsNotSaved(t *testing.T) {
	dir := t.TempDir()
	start := Record(folder.Dir(dir), Policy{})
	Files{".envrc": "typed"}.Write(t, dir)
	_, err := start.Undo(folder.Dir(dir), func(io.Reader) error { return io.ErrShortWrite })
	Equal(t, "failed", errors.Is(err, io.ErrShortWrite), true)
	Equal(t, "content", Sh(t, dir, "cat .envrc"), "typed")
}

func TestLeadsOut(t *testing.T) {
	for target, want := range map[string]bool{"b": false, "../b": false, "../../b": true, "/b": true, "up/../b": true, "../.git/config": true} {
		Equal(t, target, leadsOut("dir/link", target), want)
	}
}
