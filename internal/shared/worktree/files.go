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

// maxNamed is how many names git is asked for, before it lists a whole tree.
const maxNamed = 100

// entries returns those of the named files that a snapshot has. g has loaded it.
func (g gitDir) entries(ctx context.Context, s *Snapshot, names []string) (found []entry, err error) {
	args, wanted := []string{"ls-tree", "-r", "-z", "-l", s.Tree, "--"}, map[string]bool{}
	for _, name := range names {
		if wanted[name] = true; len(names) <= maxNamed {
			args = append(args, name)
		}
	}
	if len(names) == 0 {
		return nil, nil
	}
	records, err := g.WithEnv("GIT_LITERAL_PATHSPECS=1").List(ctx, nil, args...)
	for _, record := range records {
		if head, name, _ := strings.Cut(record, "\t"); wanted[name] {
			fields := strings.Fields(head) // mode type id size
			size, _ := strconv.Atoi(fields[3])
			found = append(found, entry{mode: fields[0], id: fields[2], name: name, size: size})
		}
	}
	return found, err
}

// patched returns sorted names without some and with others.
func patched(names, without, with []string) []string {
	result := make([]string, 0, len(names)+len(with))
	with = slices.Sorted(slices.Values(with))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(without, with)))) {
		i, found := slices.BinarySearch(names, name)
		if result, names = append(result, names[:i]...), names[i:]; found {
			names = names[1:]
		}
		if _, stays := slices.BinarySearch(with, name); stays {
			result = append(result, name)
		}
	}
	return append(result, names...)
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
	return sortedOnDisk(dir, slices.Sorted(slices.Values(names)))
}

func sortedOnDisk(dir folder.Dir, names []string) gate.Tree {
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

// Tree returns a snapshot's files. It reads the disk, so it is true only while
// the files are as s has them.
func (w Workspace) Tree(ctx context.Context, s *Snapshot) (gate.Tree, error) {
	err := w.listNames(ctx, s)
	return sortedOnDisk(w.Dir, s.names), err
}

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

// Earlier returns the files of an earlier snapshot, given today's and the names
// that differ.
func (w Workspace) Earlier(ctx context.Context, s *Snapshot, today gate.Tree, changed []string) (gate.Tree, error) {
	if err := w.listNames(ctx, s); err != nil {
		return gate.Tree{}, err
	}
	tree, old := gate.Tree{Names: s.names}, make(map[string]string, len(changed))
	for _, name := range changed {
		old[name] = ""
	}
	tree.Read = func(name string) string {
		if content, isChanged := old[name]; isChanged {
			return content
		}
		return today.Read(name)
	}
	had := slices.DeleteFunc(slices.Clone(changed), func(name string) bool { return !tree.Has(name) })
	if len(had) == 0 {
		return tree, nil
	}
	return tree, w.withGitDir(index{}, func(g gitDir) error {
		if err := g.load(s); err != nil {
			return err
		}
		entries, err := g.entries(ctx, s, had)
		if err != nil {
			return err
		}
		return g.readSources(ctx, entries, old)
	})
}

func (g gitDir) readSources(ctx context.Context, entries []entry, into map[string]string) (err error) {
	var wanted []entry
	var ids, blobs bytes.Buffer
	total := 0
	for _, e := range entries {
		if e.isPlain() && e.size <= maxSource && total < maxOldSources {
			wanted, total = append(wanted, e), total+e.size
			fmt.Fprintln(&ids, e.id)
		}
	}
	if len(wanted) > 0 {
		err = g.Stream(ctx, &ids, &blobs, "cat-file", "--batch=")
	}
	for _, e := range wanted { // each stands between two newlines
		blobs.Next(1)
		into[e.name] = asSource(blobs.Next(e.size))
		blobs.Next(1)
	}
	return err
}

// Outside returns a value that changes whenever anything changes that is in the
// checkout and not in s, such as an ignored file.
func (w Workspace) Outside(ctx context.Context, s *Snapshot) (sum [sha256.Size]byte, err error) {
	if err := w.listNames(ctx, s); err != nil {
		return sum, err
	}
	hash := sha256.New()
	var look func(prefix string)
	look = func(prefix string) {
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
				fmt.Fprintln(hash, name, stat.Size, stat.Ctim.Nano()) // nobody can set that time
			}
			if entry.IsDir() {
				look(name + "/")
			}
		}
	}
	look("")
	hash.Sum(sum[:0])
	return sum, nil
}
