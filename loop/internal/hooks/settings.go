package hooks

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// toolFailed is the event that Claude Code fires in place of PostToolUse.
const toolFailed = "PostToolUseFailure"

// Settings returns the "hooks" object of Claude Code's settings. boxURL is
// empty for the user's own sessions.
func Settings(program, boxURL string) string {
	entry := func(hook string, timeout time.Duration) string {
		command := gate.Quote(program) + " hook " + hook
		if boxURL != "" {
			command += " --box " + gate.Quote(boxURL)
		}
		quoted, _ := json.Marshal(command)
		return fmt.Sprintf(`[{"hooks":[{"type":"command","command":%s,"timeout":%.0f}]}]`, quoted, timeout.Seconds())
	}
	afterTool := entry(PostToolUse, time.Minute)
	// Each gate has a limit of its own, which this one must not cut short.
	return fmt.Sprintf(`{"SessionStart":%s,"PostToolUse":%s,%q:%s,"Stop":%s}`,
		entry(SessionStart, time.Minute), afterTool, toolFailed, afterTool, entry(Stop, 4*time.Hour))
}
