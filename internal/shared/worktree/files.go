package worktree

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// Limits, in bytes, on what is read as a manifest or as source code.
const (
	maxSource     = 2 << 20   // for one file
	maxOldSources = 256 << 20 // for all the old versions of changed files
)

// An entry is a file of a git tree.
type entry struct {
	mode, id, name string
	size           int
}

func (e entry) isRegular() bool { return strings.HasPrefix(e.mode, "100") }

// maxNamed is the most names that are passed to ls-tree. For more, the whole tree is listed and filtered.
const maxNamed = 100

// entries returns those of the named files that a snapshot has. The snapshot must have been loaded into g.
func (g gitDir) entries(ctx context.Context, s *Snapshot, names []string) ([]entry, error) {
	if len(names) == 0 {
		return nil, nil
	}
	args := []string{"ls-tree", "-r", "-z", "-l", s.Tree, "--"}
	if len(names) <= maxNamed {
		args = append(args, names...)
	}
	records, err := g.WithEnv("GIT_LITERAL_PATHSPECS=1").List(ctx, nil, args...)
	if err != nil {
		return nil, err
	}
	wanted := map[string]bool{}
	for _, name := range names {
		wanted[name] = true
	}
	var found []entry
	for _, record := range records {
		head, name, _ := strings.Cut(record, "\t")
		if wanted[name] {
			fields := strings.Fields(head) // mode type id size
			size, _ := strconv.Atoi(fields[3])
			found = append(found, entry{mode: fields[0], id: fields[2], name: name, size: size})
		}
	}
	return found, nil
}

// updateSorted returns a sorted list of names with some removed and others added. It copies the unchanged stretches
// whole, since the list may be very long.
func updateSorted(names, removed, added []string) []string {
	result := make([]string, 0, len(names)+len(added))
	added = slices.Sorted(slices.Values(added))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(removed, added)))) {
		i, found := slices.BinarySearch(names, name)
		result = append(result, names[:i]...)
		names = names[i:]
		if found {
			names = names[1:]
		}
		if _, stays := slices.BinarySearch(added, name); stays {
			result = append(result, name)
		}
	}
	return append(result, names...)
}

// asSource decodes a file as UTF-8 with LF line endings, so that a blob and its checked-out file compare equal. It
// returns "" for a file that is too large.
func asSource(data []byte) string {
	if len(data) > maxSource {
		return ""
	}
	content, _ := text.Decode(data)
	return strings.ReplaceAll(content, "\r\n", "\n")
}

// TreeOnDisk returns a tree of the named files in a folder. It reads each file once, when it is first asked for.
func TreeOnDisk(dir folder.Dir, names []string) gate.Tree {
	return treeOfSortedNames(dir, slices.Sorted(slices.Values(names)))
}

func treeOfSortedNames(dir folder.Dir, names []string) gate.Tree {
	read := map[string]string{}
	tree := gate.Tree{Names: names}
	tree.Read = func(name string) string {
		if _, done := read[name]; !done && tree.Has(name) {
			file, _ := dir.Read(name)
			read[name] = asSource(file.Data)
		}
		return read[name]
	}
	return tree
}

// Files returns the files of a snapshot. It reads them from disk, so the result is right only while the checkout
// matches the snapshot.
func (w Workspace) Files(ctx context.Context, s *Snapshot) (gate.Tree, error) {
	err := w.listNames(ctx, s)
	return treeOfSortedNames(w.Dir, s.names), err
}

// listNames fills in s.names, unless they are known.
func (w Workspace) listNames(ctx context.Context, s *Snapshot) error {
	if s.names != nil {
		return nil
	}
	return w.withGitDir(s.index, func(g gitDir) error {
		names, err := g.List(ctx, nil, "ls-files", "-z")
		s.names = slices.Sorted(slices.Values(slices.DeleteFunc(names, w.Rules.IsReserved)))
		return err
	})
}

// EarlierFiles returns the files of a snapshot that is no longer checked out. It reads the changed names from git, and
// all others from current.
func (w Workspace) EarlierFiles(
	ctx context.Context, s *Snapshot, current gate.Tree, changed []string,
) (gate.Tree, error) {
	if err := w.listNames(ctx, s); err != nil {
		return gate.Tree{}, err
	}
	tree := gate.Tree{Names: s.names}
	old := make(map[string]string, len(changed))
	for _, name := range changed {
		old[name] = ""
	}
	tree.Read = func(name string) string {
		if content, isChanged := old[name]; isChanged {
			return content
		}
		return current.Read(name)
	}
	existed := slices.DeleteFunc(slices.Clone(changed), func(name string) bool { return !tree.Has(name) })
	if len(existed) == 0 {
		return tree, nil
	}
	err := w.withGitDir(index{}, func(g gitDir) error {
		if err := g.load(s); err != nil {
			return err
		}
		entries, err := g.entries(ctx, s, existed)
		if err != nil {
			return err
		}
		return g.readSources(ctx, entries, old)
	})
	return tree, err
}

// readSources reads the regular files among entries into a map by name, as far as the size limits allow.
func (g gitDir) readSources(ctx context.Context, entries []entry, into map[string]string) (err error) {
	var wanted []entry
	var ids, blobs bytes.Buffer
	total := 0
	for _, e := range entries {
		if e.isRegular() && e.size <= maxSource && total < maxOldSources {
			wanted = append(wanted, e)
			total += e.size
			fmt.Fprintln(&ids, e.id)
		}
	}
	if len(wanted) > 0 {
		err = g.Stream(ctx, &ids, &blobs, "cat-file", "--batch=")
	}
	for _, e := range wanted { // git prints a newline before and after each blob
		blobs.Next(1)
		into[e.name] = asSource(blobs.Next(e.size))
		blobs.Next(1)
	}
	return err
}

// ChecksumUntracked returns a checksum of the names, sizes and change times of all that is in the checkout but not in
// s, such as ignored files.
func (w Workspace) ChecksumUntracked(ctx context.Context, s *Snapshot) (sum [sha256.Size]byte, err error) {
	if err := w.listNames(ctx, s); err != nil {
		return sum, err
	}
	hash := sha256.New()
	var hashFolder func(prefix string)
	hashFolder = func(prefix string) {
		entries, _ := os.ReadDir(w.Dir.Path(prefix))
		for _, entry := range entries {
			name := prefix + entry.Name()
			_, isInTree := slices.BinarySearch(s.names, name)
			if isInTree || name == ".git" || w.Rules.IsReserved(name) {
				continue
			}
			if !hasFolder(s.names, name) && !w.Rules.holdsReserved(name) {
				var stat unix.Stat_t
				_ = unix.Lstat(w.Dir.Path(name), &stat)
				fmt.Fprintln(hash, name, stat.Size, stat.Ctim.Nano()) // no process can set the change time
			}
			if entry.IsDir() {
				hashFolder(name + "/")
			}
		}
	}
	hashFolder("")
	hash.Sum(sum[:0])
	return sum, nil
}
