package link

import (
	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
)

// NextVerifierTask is the only call that a verifier's box makes once it is up. It reports the result of the previous
// task, or of starting, and waits for the next task. A nil task means that the box is to end.
var NextVerifierTask = Call[VerifierResult, *VerifierTask]{"next-verifier-task"}

// The verifier's jobs. Only the first has the project's files.
const (
	JobServe  Job = "serve"  // check out the base commit, install it and start the product
	JobBrowse Job = "browse" // run Chromium
	JobAgent  Job = "agent"  // run the agents that observe or judge
)

// VerifierSettings holds the settings that only the verifier's jobs need.
type VerifierSettings struct {
	Serve    string   // the command that starts the product; if empty, init.sh does, or nothing
	Chromium []string // Chromium's flags, which may contain the placeholders below
}

// The placeholders in Chromium's flags, which the box replaces with its own values.
const (
	ProxyPlaceholder   = "{proxy}"
	ProfilePlaceholder = "{profile}"
)

// VerifierTask is a command for the product's box, or a prompt for an agent's box. With neither, it only asks for the
// state of the product's server.
type VerifierTask struct {
	Command, Stdin string
	Restart        bool // restart the server, which no longer answers

	Prompt, Role string
	ToolsPath    string        // the path of the agent's tools at the gateway
	Files        []folder.File // to be written into the agent's folder
}

// VerifierResult is the result of one task in a verifier's box.
type VerifierResult struct {
	Run        evidence.Run
	Answer     string // the agent's final message
	Port       int    // the port on which Chromium is controlled
	DownReason string // why the product is not running, if it is not
	Output     string // what the product's server has printed so far
}
