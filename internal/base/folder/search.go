package folder

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
)

// maxWorkers is higher than the usual number of cores, so that none is idle while workers finish small directories.
const maxWorkers = 16

// Search walks the tree at name in parallel, and enters a directory if visit returns true for it. The calls to visit
// come one at a time. A directory comes before its entries, but there is no other order.
//
// Search restores the owner's permission to read each directory that it enters, so that chmod cannot hide a file. It
// returns the directories that it still could not read.
func (d Dir) Search(name string, visit func(name string, info fs.FileInfo) bool) (unreadable []string) {
	s := &search{visit: visit, busy: make(chan struct{}, maxWorkers)}
	err := d.inParent(name, func(parent *os.Root, base string) error {
		s.visitEntries(parent, strings.TrimSuffix(name, base), []string{base})
		return nil
	})
	if err != nil {
		return []string{name}
	}
	s.workers.Wait()
	slices.Sort(s.unreadable)
	return s.unreadable
}

// A search is the state of one call to Search. Most of its time goes to lstat, so it spreads the directories over
// several goroutines.
type search struct {
	workers sync.WaitGroup
	busy    chan struct{} // a token for each busy worker

	mu         sync.Mutex // guards the fields below
	visit      func(name string, info fs.FileInfo) bool
	unreadable []string
}

// visitEntries visits some entries of dir. prefix is the path of dir, empty or with a final slash.
func (s *search) visitEntries(dir *os.Root, prefix string, entries []string) {
	infos := make([]fs.FileInfo, 0, len(entries))
	for _, entry := range entries {
		if info, err := dir.Lstat(entry); err == nil { // an error means that the entry was just removed
			infos = append(infos, info)
		}
	}
	var wanted []fs.FileInfo
	s.mu.Lock()
	for _, info := range infos {
		if s.visit(prefix+info.Name(), info) && info.IsDir() {
			wanted = append(wanted, info)
		}
	}
	s.mu.Unlock()
	for _, info := range wanted {
		s.enter(dir, prefix+info.Name(), info.Mode())
	}
}

// enter searches a directory: in a new worker if there is room for one, or else in this goroutine.
func (s *search) enter(parent *os.Root, name string, mode fs.FileMode) {
	base := path.Base(name)
	if mode&0o500 != 0o500 {
		_ = parent.Chmod(base, mode|0o500)
	}
	dir, err := openSubdir(parent, base)
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.unreadable = append(s.unreadable, name)
		return
	}
	searchDir := func() {
		defer dir.Close()
		s.visitEntries(dir, strings.TrimPrefix(name+"/", "./"), readNames(dir))
	}
	select {
	case s.busy <- struct{}{}:
		s.workers.Go(func() {
			searchDir()
			<-s.busy
		})
	default:
		searchDir()
	}
}
