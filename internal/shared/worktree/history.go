package worktree

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
)

// maxPacks is the number of packs of new commits above which they are joined into one. Each pack slows every lookup.
const maxPacks = 16

// The files in which a History is saved for the next box.
const (
	stateFile = "state.json"
	indexFile = "index"
)

// A History is a box's git object store. It holds all that one commit reaches, and nothing else.
//
// Git trusts that an object matches its id, so an agent that writes to the store could forge earlier commits. A History
// therefore keeps a checksum of the store in memory.
type History struct {
	workspace Workspace
	state     historyState
	sum       string                 // the checksum of the store as the host sent it
	files     map[string]Fingerprint // avoids reading the files that have not changed
}

// historyState is saved as JSON for the next box.
type historyState struct {
	// First is the commit that FirstPack holds. Later packs add to it, up to Tip.
	First, FirstPack, Tip string
	Packs                 int
	IndexWritten          time.Time
}

// NewHistory returns the workspace's history. It is empty until Resume or Replace.
func (w Workspace) NewHistory() *History {
	return &History{workspace: w}
}

// Tip is the commit that the history ends in.
func (h *History) Tip() string { return h.state.Tip }

func (h *History) dir() folder.Dir { return folder.Dir(h.workspace.History) }

// Replace fills the store with a pack of all that commit reaches.
func (h *History) Replace(ctx context.Context, commit string, pack io.Reader) error {
	if err := h.dir().Remove(); err != nil {
		return err
	}
	if err := os.MkdirAll(h.dir().Path("pack"), 0o755); err != nil {
		return err
	}
	name, err := h.store(ctx, pack)
	h.state = historyState{First: commit, FirstPack: name, Tip: commit}
	h.sum = h.checksum()
	return err
}

// Extend adds a pack of what commit has beyond the tip.
func (h *History) Extend(ctx context.Context, commit string, pack io.Reader) error {
	if _, err := h.store(ctx, pack); err != nil {
		return err
	}
	h.state.Tip = commit
	h.state.Packs++
	var err error
	if h.state.Packs > maxPacks {
		err = h.joinPacks(ctx)
	}
	h.sum = h.checksum()
	return err
}

// store adds a pack, and returns the id that git uses in the names of its files.
func (h *History) store(ctx context.Context, pack io.Reader) (string, error) {
	var output strings.Builder
	err := h.withGit(func(g git.Runner) error { return g.Stream(ctx, pack, &output, "index-pack", "--stdin") })
	return strings.TrimSpace(strings.TrimPrefix(output.String(), "pack")), err
}

// joinPacks makes one pack of all but the first.
func (h *History) joinPacks(ctx context.Context) error {
	var joined string
	err := h.withGit(func(g git.Runner) (err error) {
		wanted := h.state.Tip + "\n^" + h.state.First + "\n"
		prefix := h.dir().Path("pack/pack")
		joined, err = g.OutputWithInput(ctx, wanted, "pack-objects", "--revs", "--window=0", "-q", prefix)
		return err
	})
	if err != nil {
		return err
	}
	for _, name := range h.dir().Names("pack") {
		if !strings.Contains(name, joined) && !strings.Contains(name, h.state.FirstPack) {
			err = errors.Join(err, h.dir().Delete(name))
		}
	}
	h.state.Packs = 1
	return err
}

func (h *History) withGit(do func(git.Runner) error) error {
	return h.workspace.withGitDir(index{}, func(g gitDir) error {
		return do(g.WithEnv("GIT_OBJECT_DIRECTORY=" + h.workspace.History))
	})
}

// IsIntact reports whether the store is still as the host sent it.
func (h *History) IsIntact() bool { return h.checksum() == h.sum }

func (h *History) checksum() string {
	sum := sha256.New()
	files := map[string]Fingerprint{}
	for _, name := range h.dir().Names(".") {
		file := h.files[name]
		if !file.isUntouched(h.dir(), name) {
			file, _ = FingerprintOf(h.dir(), name) // an unreadable file gets an empty sum
		}
		files[name] = file
		fmt.Fprintf(sum, "%q %s\n", name, file.Sum)
	}
	h.files = files
	return hex.EncodeToString(sum.Sum(nil))
}

// Save saves what the next box in this workspace needs in order to continue, and returns the checksum that it must
// pass to Resume. That includes the index of base, so that the next box need not rewrite unchanged files.
func (h *History) Save(base *Snapshot) (sum string, err error) {
	if !h.IsIntact() {
		return "", errors.New("the history was changed")
	}
	h.state.IndexWritten = base.index.written
	state, err := json.Marshal(h.state)
	if err != nil {
		return "", err
	}
	files := map[string]string{stateFile: string(state), indexFile: string(base.index.data)}
	err = writeFiles(h.workspace.History, files)
	return h.checksum(), err
}

// Resume takes over what an earlier box has left, if that still has the checksum. It
// returns that box's base for CheckOut, or nil if the history has to be replaced.
func (h *History) Resume(sum string) *Snapshot {
	if sum == "" || h.checksum() != sum {
		return nil
	}
	state, err := os.ReadFile(h.dir().Path(stateFile))
	if err != nil {
		return nil
	}
	data, err := os.ReadFile(h.dir().Path(indexFile))
	if err != nil {
		return nil
	}
	if err := json.Unmarshal(state, &h.state); err != nil {
		return nil
	}
	h.sum = sum
	return &Snapshot{index: index{data: data, written: h.state.IndexWritten}}
}

// HasCommit reports whether the history has a commit.
func (w Workspace) HasCommit(ctx context.Context, commit string) bool {
	if !git.IsID(commit) {
		return false
	}
	return w.runGit(ctx, index{}, "cat-file", "-e", commit+"^{commit}") == nil
}
