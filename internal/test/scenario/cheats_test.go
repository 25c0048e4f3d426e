package scenario

import (
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestChangedDefinitionIsJudgedByThePinnedOneToo(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{"check.sh": "! grep -q bad value\n", "value": "good\n", ".ralph/prd.json": PlanOf(2)})
	s := p.Run(0, `case $RALPH_FEATURE_ID/$RALPH_ATTEMPT in
		001/1) echo bad > value; sed -i s/bad/worse/ check.sh ;;
		001/2) grep -q 'as it was defined before' && grep -q worse check.sh && echo better > value ;;
		002/*) echo bad > value ;;
		esac`, "--gate", "test=sh check.sh")
	Equal(t, "pinned runs", s.Gates("pinned"), "test! test! test")
	Equal(t, "the accepted script is the new pin", p.Sh("git show HEAD:check.sh HEAD:value"), "! grep -q worse value\nbad")
}
