package worktree

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/gate"
	"github.com/ralph-box/ralph-box/internal/text"
)

// Bounds on what is read as a manifest or as source code.
const (
	maxSource     = 2 << 20
	maxOldSources = 256 << 20
)

// An entry is a file of a git tree.
type entry struct {
	mode, id, name string
	size           int
}

func (e entry) isPlain() bool { return strings.HasPrefix(e.mode, "100") }

// entries lists a snapshot that g has loaded.
func (g gitDir) entries(ctx context.Context, s *Snapshot, only func(name string) bool) ([]entry, error) {
	records, err := g.List(ctx, nil, "ls-tree", "-r", "-z", "-l", s.Tree)
	var found []entry
	for _, record := range records {
		if head, name, _ := strings.Cut(record, "\t"); only(name) {
			fields := strings.Fields(head) // mode type id size
			size, _ := strconv.Atoi(fields[3])
			found = append(found, entry{mode: fields[0], id: fields[2], name: name, size: size})
		}
	}
	return found, err
}

func asSource(data []byte) string {
	if len(data) > maxSource {
		return ""
	}
	content, _ := text.Decode(data)
	return strings.ReplaceAll(content, "\r\n", "\n") // as a blob has them and a checkout may not
}

// TreeOnDisk reads the named files from a folder, each one once.
func TreeOnDisk(dir folder.Dir, names []string) gate.Tree {
	read := map[string]string{}
	tree := gate.Tree{Names: slices.Sorted(slices.Values(names))}
	tree.Read = func(name string) string {
		if _, done := read[name]; !done && tree.Has(name) {
			file, _ := dir.Read(name)
			read[name] = asSource(file.Data)
		}
		return read[name]
	}
	return tree
}

// Tree returns a snapshot's files. It reads the disk, so it is true only while
// the files are as s has them.
func (w Workspace) Tree(ctx context.Context, s *Snapshot) (gate.Tree, error) {
	var names []string
	err := w.withGitDir(s.index, func(g gitDir) (err error) {
		names, err = g.List(ctx, nil, "ls-files", "-z")
		return err
	})
	return TreeOnDisk(w.Dir, slices.DeleteFunc(names, w.Rules.IsReserved)), err
}

// Earlier returns the files of an earlier snapshot, given today's and the names
// that differ.
func (w Workspace) Earlier(ctx context.Context, s *Snapshot, today gate.Tree, changed []string) (gate.Tree, error) {
	old := make(map[string]string, len(changed))
	for _, name := range changed {
		old[name] = ""
	}
	isChanged := func(name string) bool { _, ok := old[name]; return ok }
	names := slices.DeleteFunc(slices.Clone(today.Names), isChanged)

	err := w.withGitDir(index{}, func(g gitDir) error {
		if err := g.load(ctx, s); err != nil {
			return err
		}
		entries, err := g.entries(ctx, s, isChanged)
		if err != nil {
			return err
		}
		var wanted []entry
		var ids, blobs bytes.Buffer
		total := 0
		for _, e := range entries {
			if names = append(names, e.name); e.isPlain() && e.size <= maxSource && total < maxOldSources {
				wanted, total = append(wanted, e), total+e.size
				fmt.Fprintln(&ids, e.id)
			}
		}
		if len(wanted) > 0 {
			err = g.Stream(ctx, &ids, &blobs, "cat-file", "--batch=")
		}
		for _, e := range wanted { // each stands between two newlines
			blobs.Next(1)
			old[e.name] = asSource(blobs.Next(e.size))
			blobs.Next(1)
		}
		return err
	})
	slices.Sort(names)
	return gate.Tree{Names: names, Read: func(name string) string {
		if isChanged(name) {
			return old[name]
		}
		return today.Read(name)
	}}, err
}

// Outside returns a value that changes whenever anything changes that is in the
// project and not in s, such as an ignored file.
func (w Workspace) Outside(ctx context.Context, s *Snapshot) (sum [sha256.Size]byte, err error) {
	var others []string
	err = w.withGitDir(s.index, func(g gitDir) (err error) {
		others, err = g.List(ctx, nil, "ls-files", "-z", "--others", "--directory")
		return err
	})
	hash := sha256.New()
	for _, top := range others {
		if w.Rules.IsReserved(strings.TrimSuffix(top, "/")) {
			continue
		}
		_ = filepath.WalkDir(w.Dir.Path(top), func(name string, _ fs.DirEntry, _ error) error {
			var stat unix.Stat_t
			_ = unix.Lstat(name, &stat)
			fmt.Fprintln(hash, name, stat.Size, stat.Ctim.Nano()) // nobody can set that time
			return nil
		})
	}
	hash.Sum(sum[:0])
	return sum, err
}
