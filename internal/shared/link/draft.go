package link

// Offer hands in what an agent has written for a Brief. The answer is why that
// will not do, or empty.
var Offer = Call[Draft, string]{"offer"}

// Where that agent writes.
const (
	DraftPlan    = ".ralph/prd.json"
	DraftInit    = ".ralph/init.sh"
	DraftLessons = ".ralph/lessons.draft.json"
)

// A Brief asks for one file: lessons if it has a Study, or else a plan.
type Brief struct {
	Requirements string
	// Blank means that the project has no code yet, and is to get a skeleton.
	Blank bool
	Study *Study
}

// A Study is what lessons are drawn from, and the bounds on them.
type Study struct {
	Commits, Rollbacks, Progress, Memory string
	Standing                             string // the section as it is
	MinCommits, MaxLessons, MaxLength    int
}

// Role is the agent's RALPH_ROLE.
func (b Brief) Role() string { return b.either("init", "learn") }

// File is where the agent writes.
func (b Brief) File() string { return b.either(DraftPlan, DraftLessons) }

// Product is the word for what it writes.
func (b Brief) Product() string { return b.either("plan", "lessons") }

func (b Brief) either(plan, lessons string) string {
	if b.Study != nil {
		return lessons
	}
	return plan
}

// A Draft is the content of the Brief's File and of DraftInit. One that is missing is nil.
type Draft struct{ Main, Init []byte }
