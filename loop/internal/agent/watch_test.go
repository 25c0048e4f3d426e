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
	quiet, failing, tool := link.Traffic{Quiet: time.Hour}, link.Traffic{Quiet: time.Second, Hopeless: true}, map[string]bool{"1": true}
	for name, c := range map[string]struct {
		activity
		traffic link.Traffic
		want    cut
	}{
		"nothing happens":             {activity{}, quiet, silent},
		"it has printed":              {activity{heard: justNow}, quiet, uncut},
		"a tool runs":                 {activity{running: tool}, quiet, uncut},
		"the model is replying":       {activity{}, link.Traffic{}, uncut},
		"the model has replied":       {activity{}, link.Traffic{Quiet: idle - time.Second}, uncut},
		"requests fail":               {activity{heard: justNow}, failing, hopeless},
		"requests fail beside a tool": {activity{running: tool}, failing, uncut},
		"its result is new":           {activity{finished: true, progressed: justNow}, failing, uncut},
		"it chatters after a result":  {activity{finished: true, heard: justNow}, quiet, lingering},
		"it asks on after a result":   {activity{finished: true}, link.Traffic{}, uncut},
	} {
		Equal(t, name, c.judge(now, c.traffic, idle), c.want)
	}
}
