package config

import (
	"encoding/json"
	"time"
)

// Verifier is how the running product is reached and judged.
type Verifier struct {
	AfterBuilding bool // in a run

	Serve string // a command that starts it in a clean checkout
	Ready string // an address on localhost that answers once it has, which gives the port
	URL   string // of a deployed product, in place of those
	// Version tells a deployed product's: a path or an address, or "header:" and a header's name.
	Version string
	// Commands are the product's own, which an observer may run with any arguments.
	Commands []string
	// Login is a list of browser steps as JSON, in which ${NAME} is the host's variable.
	Login json.RawMessage

	Observer, ObserverModel string
	Judge, JudgeModel       string
	ReadyTimeout            time.Duration
	DeployWait              time.Duration // before a 502 or 503 is tried again
}
