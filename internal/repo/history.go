package repo

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/git"
)

// A History is an object store with what one commit reaches and nothing else:
// no stash and no other branch. It is all that a box sees of the repository.
type History struct {
	// Submodules are the git directories that AddSubmodules made, by path in the project.
	Submodules map[string]string

	repo *Repo
	dir  folder.Dir
	tip  string
}

// History brings the store in dir to commit. What an earlier run left there is
// kept only if commit reaches all of it.
func (r *Repo) History(ctx context.Context, dir folder.Dir, commit string) (*History, error) {
	h := &History{repo: r, dir: dir}
	marker, _ := dir.Read("tip")
	tip, shallow, _ := strings.Cut(string(marker.Data), "\n")
	if git.IsID(tip) && shallow == r.readCommon("shallow") && r.Reaches(ctx, commit, tip) {
		h.tip = tip
		return h, h.copy(ctx, commit, "index-pack", "--stdin")
	}

	if err := dir.Empty(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(string(dir), 0o755); err != nil {
		return nil, err
	}
	if err := h.git().Run(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+r.objectFormat); err != nil {
		return nil, err
	}
	return h, h.copy(ctx, commit, "index-pack", "--stdin")
}

// Pack writes what commit reaches, but for what the commits and trees in has do.
func (r *Repo) Pack(ctx context.Context, out io.Writer, commit string, has ...string) error {
	has = slices.DeleteFunc(slices.Clone(has), func(id string) bool { return id == "" })
	wanted := strings.Join(append([]string{commit}, has...), "\n^") + "\n"
	return r.git.Stream(ctx, strings.NewReader(wanted), out, "pack-objects", "--revs", "--stdout", "--delta-base-offset", "-q")
}

// Objects returns the folder to mount.
func (h *History) Objects() string { return h.dir.Path("objects") }

// Extend adds a commit that was made on top of the last.
func (h *History) Extend(ctx context.Context, commit string) error {
	return h.copy(ctx, commit, "unpack-objects", "-q") // a pack for each commit would slow every lookup
}

func (h *History) git() git.Runner {
	return git.Runner{Dir: string(h.dir), Env: []string{"GIT_DIR=" + string(h.dir)}, Config: []string{"core.fsync=objects", "core.fsyncMethod=batch"}}
}

func (h *History) copy(ctx context.Context, commit string, receiver ...string) error {
	if commit == h.tip {
		return nil
	}
	// Without the marker, a store that was left half-written is made anew.
	if err := os.RemoveAll(h.dir.Path("tip")); err != nil {
		return err
	}
	packed, packing := io.Pipe()
	sent := make(chan error, 1)
	go func() {
		err := h.repo.Pack(ctx, packing, commit, h.tip)
		packing.Close()
		sent <- err
	}()
	received := h.git().Stream(ctx, packed, nil, receiver...)
	_, _ = io.Copy(io.Discard, packed)
	if err := cmp.Or(<-sent, received); err != nil {
		return err
	}
	h.tip = commit
	folder.Dir(h.Objects()).GiveTo(h.repo.Owner)
	return os.WriteFile(h.dir.Path("tip"), []byte(commit+"\n"+h.repo.readCommon("shallow")), 0o644)
}
