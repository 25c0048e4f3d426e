// Package worktree manages a box's checkout with git. It fills the checkout, takes snapshots of its files, and restores
// them.
//
// The agent runs as the same user as this code, so nothing on disk is trusted between two calls. Each call makes a
// temporary git directory from the host's rules. A snapshot keeps its git index in memory, and its objects in files
// that have been unlinked.
//
// A base is the snapshot of a commit. Every other snapshot is taken relative to a base, and holds only the objects that
// the base lacks.
//
// In a large repository most of an iteration's own time goes to looking at every file, which happens six times:
// after the agent and after the gates, for what git cannot see (empty folders, pipes); for the snapshot; for the
// comparison after the gates, which may have changed a file; for ignored files, to which a gate may owe its
// pass; and to refresh the index, so that the next snapshot reads only what has changed.
package worktree

import (
	"github.com/ralph-box/ralph-box/internal/base/folder"
)

// A Workspace is a box's checkout of the project.
type Workspace struct {
	Dir     folder.Dir
	History string // the path of the git object store that has the commits
	Temp    string // a folder for temporary files outside the project; empty for the system's
	Rules   Rules
}
