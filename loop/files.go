package loop

import (
	"bytes"
	"fmt"
	"os"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

const (
	ralphDir = ".ralph"
	// maxListed bounds the names that one report of edits carries.
	maxListed = 100
)

// layFiles makes the box's copies of the host's files the same as the originals.
func (l *loop) layFiles(files []folder.File) error {
	l.Files = files
	dir := folder.Dir(l.Dir)
	folder.Dir(dir.Path(ralphDir)).Unlock()
	for _, name := range l.strangers() {
		if err := os.Remove(dir.Path(name)); err != nil {
			return err
		}
	}
	for _, file := range files {
		if err := dir.Restore(file); err != nil {
			return fmt.Errorf("put %s back: %w", file.Name, err)
		}
	}
	return nil
}

// strangers lists the files in the box's own .ralph that the host did not send.
func (l *loop) strangers() []string {
	return slices.DeleteFunc(folder.Dir(l.Dir).Names(ralphDir), func(name string) bool {
		return slices.ContainsFunc(l.Files, func(f folder.File) bool { return f.Name == name })
	})
}

// propose reports the edits of the host's files, and undoes them before a gate
// can see them. It returns the agent's reason if it gave the feature up.
func (l *loop) propose(duringGates bool) (blocked string, err error) {
	if l.Job == link.JobInit { // whose work is in those files, and is offered as a whole
		return "", nil
	}
	edits := link.Edits{DuringGates: duringGates, Added: l.strangers()}
	edits.Added = edits.Added[:min(len(edits.Added), maxListed)]
	for _, given := range l.Files {
		switch left, err := folder.Dir(l.Dir).Read(given.Name); {
		case err != nil:
			edits.Removed = append(edits.Removed, given.Name)
		case !bytes.Equal(left.Data, given.Data):
			if given.Name != l.PlanName && given.Name != l.ProgressName {
				left.Data = nil // the host has no use for it
			}
			edits.Changed = append(edits.Changed, left)
		}
	}
	ruling := link.Ruling{Files: l.Files}
	if len(edits.Added)+len(edits.Removed)+len(edits.Changed) > 0 {
		if ruling, err = link.Propose.Do(l.host, edits); err != nil {
			return "", err
		}
	}
	return ruling.Blocked, l.layFiles(ruling.Files)
}
