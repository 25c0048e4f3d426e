package e2e

import (
	"fmt"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// BenchmarkParallel builds 24 independent features with an agent that takes five
// seconds and an instant gate, and compares with one box in a mount.
func BenchmarkParallel(b *testing.B) {
	build := func(b *testing.B, boxes int) float64 {
		p := newWarmProject(b, Files{".ralph/prd.json": PlanOf(24)})
		return timeRun(p, "sleep 5; "+WriteOne, fmt.Sprint("--parallel=", boxes)).Seconds()
	}
	alone := build(b, 1)
	for _, boxes := range []int{4, 8} {
		b.Run(fmt.Sprint(boxes, " boxes"), func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(alone/build(b, boxes), "speed-up")
			}
			b.ReportMetric(alone, "alone-s")
		})
	}
}
