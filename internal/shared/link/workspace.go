package link

// The calls by which files reach a box's checkout, and leave it.
var (
	// Clone downloads a git pack of all that the box's base commit reaches.
	Clone = Download{"clone"}
	// Fetch downloads a git pack of what the box lacks of the commit that the host named last.
	Fetch = Download{"fetch"}
	// FetchUserTree downloads a git pack of the user's working tree, without what the base commit has.
	FetchUserTree = Download{"given"}
	// FetchExternalFiles downloads a tar archive of the files that git's objects cannot supply: the submodules, and the
	// files that a filter such as LFS writes.
	FetchExternalFiles = Download{"pinned"}
	// FetchIgnoredFiles downloads a tar archive of the ignored files that the user has asked to have in the box.
	FetchIgnoredFiles = Download{"shown"}
	// ReturnTree uploads the tree that the user's working tree is to become.
	ReturnTree = Call[string, None]{"hand-back"}
	// WaitToLand waits until the box is first in the landing queue. The tip in the response does not move until the box
	// commits or leaves the queue. A nil tip means that the run has ended first.
	WaitToLand = Call[None, *Tip]{"land"}
	// LeaveQueue leaves the landing queue without a commit.
	LeaveQueue = Call[None, None]{"yield"}
)

// MaxConflicts is the number of merge conflicts in one iteration at which a box stops giving up its place in the
// landing queue. From then on the other boxes wait while its agent resolves the conflict. Otherwise a slow feature
// could lose every race and never land.
const MaxConflicts = 2

// A Tip is the last accepted commit.
type Tip struct {
	Commit       string
	GateBaseline GateBaseline
}

// GateBaseline holds the gates' results on a commit, in a form that only a box reads. The host passes it from one box
// to the others. Later work is compared with these results, so no other box has to run the gates on that commit.
type GateBaseline []byte

// SavedHistory identifies the git objects that a box has left for the next box in its workspace. The host remembers
// the checksum, since an agent could change anything that is stored in the box.
type SavedHistory struct {
	Tip      string // the last commit
	Checksum string
}
