package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"syscall"
	"testing"

	"github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestReadFollowsNoLink(t *testing.T) {
	d, outside := Dir(t.TempDir()), Dir(t.TempDir())
	testkit.Must(t,
		d.Write(File{Name: ".git/config", Data: []byte("token")}),
		outside.Write(File{Name: "key", Data: []byte("key")}),
		os.Symlink(".git/config", d.Path("inside")),
		os.Symlink(".git", d.Path("dir")),
		os.Symlink(outside.Path("key"), d.Path("outside")),
		syscall.Mkfifo(d.Path("pipe"), 0o600),
	)
	for _, name := range []string{"inside", "dir/config", "outside", "pipe", "pipe/x"} {
		if _, err := d.Read(name); !errors.Is(err, ErrNotPlain) {
			t.Errorf("Read(%q) = %v, want ErrNotPlain", name, err)
		}
	}
	if file, err := d.Read(".git/config"); err != nil || string(file.Data) != "token" {
		t.Errorf("the file itself read as %q, %v", file.Data, err)
	}
}

func TestWriteReplacesALinkAndNotItsTarget(t *testing.T) {
	d := Dir(t.TempDir())
	testkit.Must(t,
		d.Write(File{Name: "hooks/target", Data: []byte("mine")}),
		os.Symlink("hooks/target", d.Path("plan")),
		os.Symlink("hooks", d.Path("plans")),
		d.Write(File{Name: "plan", Data: []byte("plan")}),
	)
	if err := d.Write(File{Name: "plans/target"}); !errors.Is(err, ErrNotPlain) {
		t.Errorf("writing through a linked directory: %v", err)
	}
	testkit.Must(t, d.Restore(File{Name: "plans/target"}))
	if file, _ := d.Read("hooks/target"); string(file.Data) != "mine" {
		t.Errorf("the link's target became %q", file.Data)
	}
	if got, want := d.Names("."), []string{"hooks/target", "plan", "plans/target"}; !slices.Equal(got, want) {
		t.Errorf("files are %q, want %q", got, want)
	}
}

func TestWriteKeepsPermissions(t *testing.T) {
	d := Dir(t.TempDir())
	testkit.Must(t, os.WriteFile(d.Path("plan"), nil, 0o600), d.Write(File{Name: "plan", Data: []byte("x")}))
	if info, _ := os.Stat(d.Path("plan")); info.Mode().Perm() != 0o600 {
		t.Errorf("mode is %v", info.Mode())
	}
}

func TestReadIsBounded(t *testing.T) {
	d := Dir(t.TempDir())
	testkit.Must(t, os.WriteFile(d.Path("big"), nil, 0o600), os.Truncate(d.Path("big"), MaxFileSize+1))
	if _, err := d.Read("big"); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v, want ErrTooLarge", err)
	}
}

func TestSearchVisitsEachEntryOnceAndAfterItsDirectory(t *testing.T) {
	d := Dir(t.TempDir())
	want := []string{"top", "top/link", "top/skipped"}
	for i := range 200 {
		name := fmt.Sprintf("top/%d/%d/file", i/10, i)
		testkit.Must(t, d.Write(File{Name: name}))
		want = append(want, name, path.Dir(name), path.Dir(path.Dir(name)))
	}
	testkit.Must(t,
		d.Write(File{Name: "top/skipped/file"}),
		os.Symlink("0", d.Path("top/link")),
		os.Chmod(d.Path("top/7"), 0),
	)
	slices.Sort(want)
	want = slices.Compact(want)

	for start, want := range map[string][]string{
		".":        append([]string{"."}, want...),
		"top":      want,
		"top/1/12": {"top/1/12", "top/1/12/file"},
		"gone":     nil,
	} {
		var seen []string
		unreadable := d.Search(start, func(name string, _ fs.FileInfo) bool {
			if name != start && !slices.Contains(seen, path.Dir(name)) {
				t.Errorf("%s came before its directory", name)
			}
			seen = append(seen, name)
			return name != "top/skipped"
		})
		slices.Sort(seen)
		if !slices.Equal(seen, want) || unreadable != nil {
			t.Errorf("from %s: saw %q with %q unreadable, want %q", start, seen, unreadable, want)
		}
	}
}
