package verdict

import (
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestFailuresBehindExitZero(t *testing.T) {
	t.Parallel()
	masking := gate.Gate{Name: "test", Command: "cat results"}
	f := start(t, Files{"results": "1..2\nnot ok 1 old\nok 2 new\n"}, link.Checks{AllowKnown: true}, masking)

	v := f.try(aFeature, "echo a > notes")
	Equal(t, "blockers beside the known failure", blockers(v), "")

	v = f.try(aFeature, `printf '1..2\nnot ok 1 old\nnot ok 2 new\n' > results`)
	Equal(t, "blockers", blockers(v), "attempt:test")
	Equal(t, "runs", strings.Join(f.started, " "), "attempt:test attempt:test")
	failed := v.Results.Blocking()[0]
	Equal(t, "cause", failed.Cause, "exit 0, but its report has 2 failed")
	Contains(t, failed.Output, "FAIL new")
}
