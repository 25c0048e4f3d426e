package worktree

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// listingWithFolders shows every file and folder with its kind and its whole mode.
const listingWithFolders = `find . -path ./.git -prune -o -printf '%p %y %m\n' | sort`

func TestStraysAreRemoved(t *testing.T) {
	for name, attempt := range map[string]string{
		"empty folders":          "mkdir -p a/b/c src/empty",
		"a pipe":                 "mkfifo src/pipe",
		"pipes that git opens":   "mkfifo src/.gitignore .gitattributes",
		"a nested repository":    "git init -q src; git init -q sub",
		"modes":                  "chmod 4600 a.txt; chmod 0 src",
		"a folder of pipes only": "mkdir pipes; mkfifo pipes/a",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t, "mkdir build/empty; mkfifo build/pipe; mkdir spared; chmod 644 a.txt src/b.txt .gitignore")
			before := f.sh(listingWithFolders)
			f.sh(attempt)
			_, err := f.RemoveStrays(t.Context(), []string{"spared"})
			Must(t, err)
			Equal(t, "files", f.sh(listingWithFolders), before)
		})
	}
}

// A box is a workspace with a history of its own, which it gets from a repository.
type box struct {
	fixture
	repository string
	history    *History
}

func newBox(t *testing.T) box {
	t.Helper()
	b := box{repository: NewRepo(t, Files{"a.txt": "a\n", "src/b.txt": "b\n"})}
	b.fixture = fixture{T: t, Workspace: Workspace{Dir: folder.Dir(t.TempDir()), History: t.TempDir() + "/history"}}
	b.history = b.NewHistory()
	Must(t, b.history.Replace(t.Context(), b.tip(), b.packOf("HEAD")))
	return b
}

func (b box) tip() string { return Sh(b, b.repository, "git rev-parse HEAD") }

func (b box) packOf(revisions ...string) *strings.Reader {
	cmd := exec.Command("git", "pack-objects", "--revs", "--stdout", "-q")
	cmd.Dir = b.repository
	cmd.Stdin = strings.NewReader(strings.Join(revisions, "\n") + "\n")
	data, err := cmd.Output()
	Must(b, err)
	return strings.NewReader(string(data))
}

func (b box) checkOut(earlier *Snapshot) *Snapshot {
	base, err := b.CheckOut(b.Context(), b.tip(), earlier, func([]string) []string { return []string{"deps"} })
	Must(b, err)
	return base
}

func TestCheckOutKeepsOnlyTheCommitAndTheDependencies(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	base := b.checkOut(nil)
	b.sh("mkdir deps; echo lib > deps/lib")
	before := b.sh(listingWithFolders + "; cat a.txt src/b.txt")

	b.sh("echo z > a.txt; rm -r src; ln -s deps src")
	b.sh("mkdir -p other/locked; touch other/locked/x; chmod 0 other/locked; mkfifo .gitignore")
	b.checkOut(base)
	Equal(t, "files", b.sh(listingWithFolders+"; cat a.txt src/b.txt"), before)
}

func TestHistoryGrowsAndOutlastsItsBox(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	for range maxPacks + 2 {
		Sh(t, b.repository, "echo more >> a.txt; git commit -qam more")
		Must(t, b.history.Extend(t.Context(), b.tip(), b.packOf("HEAD", "^HEAD~")))
	}
	Equal(t, "packs", Sh(t, b.History, "ls pack/*.pack | wc -l"), "3")
	sum, err := b.history.Save(b.checkOut(nil))
	Must(t, err)

	next := b.NewHistory()
	b.checkOut(next.Resume(sum))
	Equal(t, "tip", next.Tip(), b.tip())
	Equal(t, "file", b.sh("cat a.txt"), Sh(t, b.repository, "cat a.txt"))

	Sh(t, b.History, "mkdir 00; echo forged > 00/object")
	Equal(t, "intact after a change", next.IsIntact(), false)
	Equal(t, "resumed after a change", b.NewHistory().Resume(sum), nil)
}
