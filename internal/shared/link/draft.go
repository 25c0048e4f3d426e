package link

// SubmitDraft sends the files that an agent has drafted. The response is the reason why the host refuses them, or
// empty.
var SubmitDraft = Call[Draft, string]{"offer"}

// The files that such an agent writes.
const (
	DraftPlan    = ".ralph/prd.json"
	DraftInit    = ".ralph/init.sh"
	DraftLessons = ".ralph/lessons.draft.json"
	DraftConfig  = ".ralph/config.draft.yaml"
)

// DraftRequest asks an agent to draft one file: lessons for `ralph-box learn` if Study is set, settings for
// `ralph-box doctor --fix` if Config is, or else a plan for `ralph-box init`.
type DraftRequest struct {
	Requirements string
	// Blank means that the project has no code yet, so the agent also writes a skeleton.
	Blank  bool
	Study  *LessonSources
	Config *ConfigBrief
}

// A ConfigBrief tells an agent why the present settings will not do.
type ConfigBrief struct {
	Commands []string // that a box runs under them
	Flaw     string
	Tools    []string // those whose version can be chosen
}

// LessonSources holds the material from which an agent draws lessons, and the limits on them.
type LessonSources struct {
	Commits, Rollbacks, Progress, Memory string
	Existing                             string // the lessons that the project already has
	MinCommits, MaxLessons, MaxLength    int
}

// A DraftKind has the names that go with one kind of draft.
type DraftKind struct {
	Role string // the value of RALPH_ROLE for the agent
	File string // that the agent is to write
	Noun string // for that file in messages
}

// Kind returns what is asked for.
func (b DraftRequest) Kind() DraftKind {
	switch {
	case b.Study != nil:
		return DraftKind{Role: "learn", File: DraftLessons, Noun: "lessons"}
	case b.Config != nil:
		return DraftKind{Role: "doctor", File: DraftConfig, Noun: "settings"}
	default:
		return DraftKind{Role: "init", File: DraftPlan, Noun: "plan"}
	}
}

// A Draft holds what the agent wrote. A file that is missing is nil.
type Draft struct {
	Main []byte // the file that was asked for
	Init []byte // DraftInit
}
