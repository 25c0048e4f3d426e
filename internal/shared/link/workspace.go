package link

// The calls by which files reach a box's checkout, and leave it.
var (
	// Clone is a git pack of all that the box's base commit reaches.
	Clone = Download{"clone"}
	// Fetch is a pack of what the box lacks of the commit that the host named last.
	Fetch = Download{"fetch"}
	// Given is a pack of what the base commit lacks of the user's working tree.
	Given = Download{"given"}
	// Pinned is a tar archive of the submodules, and of the files that a filter writes.
	Pinned = Download{"pinned"}
	// Shown is a tar archive of the ignored files that the user has named.
	Shown = Download{"shown"}
	// HandBack hands over the tree that the user's working tree is to become, with its objects.
	HandBack = Call[string, None]{"hand-back"}
	// Land waits for the box's turn to submit, and until that ends the tip stays
	// where the answer has it. No tip means that the run has ended first.
	Land = Call[None, *Tip]{"land"}
	// Yield ends that turn without a commit.
	Yield = Call[None, None]{"yield"}
)

// MaxConflicts is the number of merge conflicts in one iteration at which a box stops giving up its place in the
// landing queue. From then on the other boxes wait while its agent resolves the conflict. Otherwise a slow feature
// could lose every race and never land.
const MaxConflicts = 2

// A Tip is the last accepted commit.
type Tip struct {
	Commit   string
	Standing Standing
}

// A Standing is how the gates ended on a commit, as one box tells it to another.
// Later work is measured against it, so no other box need run them there.
type Standing []byte

// A KeptHistory is what a box has left for the next one in its workspace. The host
// remembers it, since an agent could have changed anything that lies in the box.
type KeptHistory struct {
	Tip, Sum string
}

// A Zone is the host's time zone.
type Zone struct {
	Name string // a value for TZ; empty for UTC
	Data []byte // its file, for an image that lacks it
}
