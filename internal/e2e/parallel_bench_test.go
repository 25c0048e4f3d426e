package e2e

import (
	"fmt"
	"os/exec"
	"slices"
	"testing"
	"time"

	. "github.com/ralph-box/ralph-box/internal/testkit"
)

// BenchmarkParallel builds 24 independent features with an agent that takes five
// seconds and an instant gate, and compares with one box in a mount.
func BenchmarkParallel(b *testing.B) {
	if !hasEngine {
		b.Skip("no container engine answers")
	}
	home := b.TempDir()
	build := func(b *testing.B, features, boxes int, agent string) time.Duration {
		cmd := exec.Command(program, "run", "--quiet", "--agent-cmd", agent, "--gate=test=true", fmt.Sprint("--parallel=", boxes))
		cmd.Dir, cmd.Env = NewRepo(b, Files{".ralph/prd.json": planOf(features)}), slices.Concat(engineEnv, []string{"HOME=" + home})
		began := time.Now()
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, out)
		}
		return time.Since(began)
	}
	build(b, 1, 1, writeOne) // for the image
	alone := build(b, 24, 1, "sleep 5; "+writeOne)
	for _, boxes := range []int{4, 8} {
		b.Run(fmt.Sprint(boxes, " boxes"), func(b *testing.B) {
			var took time.Duration
			for b.Loop() {
				took = build(b, 24, boxes, "sleep 5; "+writeOne)
			}
			b.ReportMetric(alone.Seconds(), "alone-s")
			b.ReportMetric(alone.Seconds()/took.Seconds(), "speed-up")
		})
	}
}
