package link

import (
	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
)

// NextErrand is the one call of a verifier's box once it is up. It reports the last
// errand, or the start, and waits for the next. None means that it is to end.
var NextErrand = Call[ErrandDone, *Errand]{"next-errand"}

// The verifier's jobs. Only the first has the project's files.
const (
	JobServe  Job = "serve"  // check the base commit out, install and start it
	JobBrowse Job = "browse" // run Chromium
	JobAgent  Job = "agent"  // run observers, or judges
)

// IsThrowaway reports whether a job's box starts with nothing from earlier boxes, and has
// no work that is worth saving.
func (j Job) IsThrowaway() bool { return j == JobClean || j == JobServe }

// IsBlind reports whether a job's box is to know nothing of the project.
func (j Job) IsBlind() bool { return j == JobBrowse || j == JobAgent }

// Verifying is what those jobs need besides.
type Verifying struct {
	Serve    string   // the product's command; empty for init.sh, or none
	Chromium []string // its flags, in which these marks stand for the box's own values
}

// The marks.
const (
	ProxyMark   = "{proxy}"
	ProfileMark = "{profile}"
)

// An Errand is a command for the product's box, or a prompt for an agent's. With
// neither, it asks how the product's server is.
type Errand struct {
	Command, Stdin string
	Restart        bool // the server, which no longer answers

	Prompt, Role string
	ToolsPath    string        // at the gateway's address
	Files        []folder.File // for the agent's folder
}

// ErrandDone is its result.
type ErrandDone struct {
	Run    evidence.Run
	Answer string // an agent's last words
	Port   int    // for driving Chromium
	// Down is why the product is not, or is no longer, up. Output is its server's so far.
	Down, Output string
}
