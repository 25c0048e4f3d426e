package problem

import (
	"errors"
	"fmt"
	"syscall"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestFromKeepsTheKindAndFixOfAWrappedError(t *testing.T) {
	err := fmt.Errorf("read config: %w", Usage("no key %q", "a").WithFix("add %s", "it"))
	Equal(t, "problem", *From(err), Error{Kind: KindUsage, Cause: `read config: no key "a"`, Fix: "add it"})
}

func TestFromTakesAnyOtherErrorForAFailure(t *testing.T) {
	Equal(t, "problem", *From(errors.New("broken")), Error{Kind: KindFailure, Cause: "broken"})
}

func TestFromAdvisesOnAFullDisk(t *testing.T) {
	for _, err := range []error{syscall.ENOSPC, syscall.EDQUOT, errors.New("database or disk is full (13)")} {
		Contains(t, From(err).Fix, "free some space")
	}
	Equal(t, "a fix of its own", From(Failure("%v", syscall.ENOSPC).WithFix("prune")).Fix, "prune")
}
