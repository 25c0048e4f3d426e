package link

// The calls of a box that has no mount of the project.
var (
	// Clone is a git pack of all that the box's base commit reaches.
	Clone = Download{"clone"}
	// Extras is an archive of what git cannot give.
	Extras = Download{"extras"}
	// Fetch is a pack of what the box lacks of the commit that the host named last.
	// A box is taken to have the objects that it has submitted.
	Fetch = Download{"fetch"}
	// Land waits for the box's turn to submit, and until that ends the tip stays
	// where the answer has it. No tip means that the run has ended first.
	Land = Call[None, *Tip]{"land"}
	// Yield ends that turn without a commit.
	Yield = Call[None, None]{"yield"}
)

// A Tip is the last accepted commit.
type Tip struct {
	Commit   string
	Standing Standing
}

// A Standing is how the gates ended on a commit, as one box tells it to another.
// Later work is measured against it, so no other box need run them there.
type Standing []byte
