package link

// SubmitDraft sends the files that an agent has drafted. The response is the reason why the host refuses them, or
// empty.
var SubmitDraft = Call[Draft, string]{"offer"}

// The files that such an agent writes.
const (
	DraftPlan    = ".ralph/prd.json"
	DraftInit    = ".ralph/init.sh"
	DraftLessons = ".ralph/lessons.draft.json"
)

// DraftRequest asks an agent to draft one file: lessons for `ralph-box learn` if Study is set, or else a plan for
// `ralph-box init`.
type DraftRequest struct {
	Requirements string
	// Blank means that the project has no code yet, so the agent also writes a skeleton.
	Blank bool
	Study *LessonSources
}

// LessonSources holds the material from which an agent draws lessons, and the limits on them.
type LessonSources struct {
	Commits, Rollbacks, Progress, Memory string
	Existing                             string // the lessons that the project already has
	MinCommits, MaxLessons, MaxLength    int
}

// Role returns the value of RALPH_ROLE for the agent.
func (b DraftRequest) Role() string {
	if b.Study != nil {
		return "learn"
	}
	return "init"
}

// File returns the file that the agent is to write.
func (b DraftRequest) File() string {
	if b.Study != nil {
		return DraftLessons
	}
	return DraftPlan
}

// Noun returns the word for what the agent writes, for use in messages.
func (b DraftRequest) Noun() string {
	if b.Study != nil {
		return "lessons"
	}
	return "plan"
}

// A Draft holds what the agent wrote. A file that is missing is nil.
type Draft struct {
	Main []byte // the file that was asked for
	Init []byte // DraftInit
}
