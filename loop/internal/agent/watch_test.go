package agent

import (
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestWhenAnAgentIsEnded(t *testing.T) {
	const idle, now = 10 * time.Minute, awake.Time(time.Hour)
	const justNow = now - awake.Time(time.Second)
	quiet := link.Traffic{Quiet: time.Hour}
	failing := link.Traffic{Quiet: time.Second, ShouldGiveUp: true}
	tool := map[string]bool{"1": true}
	for name, c := range map[string]struct {
		activity
		traffic link.Traffic
		want    stopReason
	}{
		"nothing happens":             {activity{}, quiet, stopSilent},
		"it has printed":              {activity{lastOutput: justNow}, quiet, keepRunning},
		"a tool runs":                 {activity{running: tool}, quiet, keepRunning},
		"the model is replying":       {activity{}, link.Traffic{}, keepRunning},
		"the model has replied":       {activity{}, link.Traffic{Quiet: idle - time.Second}, keepRunning},
		"requests fail":               {activity{lastOutput: justNow}, failing, stopHopeless},
		"requests fail beside a tool": {activity{running: tool}, failing, keepRunning},
		"its result is new":           {activity{finished: true, lastProgress: justNow}, failing, keepRunning},
		"it chatters after a result":  {activity{finished: true, lastOutput: justNow}, quiet, stopLingering},
		"it asks on after a result":   {activity{finished: true}, link.Traffic{}, keepRunning},
	} {
		Equal(t, name, c.reasonToStop(now, c.traffic, idle), c.want)
	}
}
