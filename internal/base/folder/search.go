package folder

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
)

// maxHelpers is more than there are cores, so that a small directory leaves none idle.
const maxHelpers = 16

// Search visits name and, where visit returns true, what lies below it. The calls
// come one at a time, a directory's before those of its entries, and in no other
// set order. Search gives the owner back the right to look, so that no chmod hides
// anything, and returns the directories that stay closed.
func (d Dir) Search(name string, visit func(name string, info fs.FileInfo) bool) (closed []string) {
	s := &search{visit: visit, busy: make(chan struct{}, maxHelpers)}
	if d.inParent(name, func(parent *os.Root, base string) error {
		s.among(parent, strings.TrimSuffix(name, base), []string{base})
		return nil
	}) != nil {
		return []string{name}
	}
	s.helpers.Wait()
	slices.Sort(s.closed)
	return s.closed
}

// A search spends its time in lstat, so it shares out the directories among the cores.
type search struct {
	helpers sync.WaitGroup
	busy    chan struct{} // a token for each helper

	turn   sync.Mutex // for the fields below
	visit  func(name string, info fs.FileInfo) bool
	closed []string
}

// among searches some of a directory's entries, whose names in the Dir start with prefix.
func (s *search) among(dir *os.Root, prefix string, entries []string) {
	infos := make([]fs.FileInfo, 0, len(entries))
	for _, entry := range entries {
		if info, err := dir.Lstat(entry); err == nil { // or else it has gone
			infos = append(infos, info)
		}
	}
	var wanted []fs.FileInfo
	s.turn.Lock()
	for _, info := range infos {
		if s.visit(prefix+info.Name(), info) && info.IsDir() {
			wanted = append(wanted, info)
		}
	}
	s.turn.Unlock()
	for _, info := range wanted {
		s.enter(dir, prefix+info.Name(), info.Mode())
	}
}

func (s *search) enter(parent *os.Root, name string, mode fs.FileMode) {
	base := path.Base(name)
	if mode&0o500 != 0o500 {
		_ = parent.Chmod(base, mode|0o500)
	}
	dir, err := step(parent, base)
	if err != nil {
		s.turn.Lock()
		defer s.turn.Unlock()
		s.closed = append(s.closed, name)
		return
	}
	whole := func() {
		defer dir.Close()
		s.among(dir, strings.TrimPrefix(name+"/", "./"), entriesOf(dir))
	}
	select {
	case s.busy <- struct{}{}:
		s.helpers.Go(func() { whole(); <-s.busy })
	default:
		whole()
	}
}
