package folder

import (
	"errors"
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/ralph-box/ralph-box/internal/testkit"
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
