package e2e

import (
	"bufio"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/ralph-box/ralph-box/internal/testkit"
)

// BenchmarkStop measures the time from SIGINT until ralph-box has saved the
// work, removed the container and exited.
func BenchmarkStop(b *testing.B) {
	if !hasEngine {
		b.Skip("no container engine answers")
	}
	for _, c := range []struct{ name, trap string }{{"agent obeys", ""}, {"agent ignores", "trap '' TERM; "}} {
		b.Run(c.name, func(b *testing.B) {
			dir, home := NewRepo(b, Files{".ralph/prd.json": planOf(1)}), b.TempDir()
			var slowest time.Duration
			for b.Loop() {
				b.StopTimer()
				cmd := exec.Command(program, "run", "--json", "--agent-cmd", c.trap+writeOne+"; echo working; sleep 1000")
				cmd.Dir, cmd.Env = dir, slices.Concat(engineEnv, []string{"HOME=" + home})
				stdout, err := cmd.StdoutPipe()
				Must(b, err, cmd.Start())
				for lines := bufio.NewScanner(stdout); lines.Scan() && !strings.Contains(lines.Text(), `"text":"working"`); {
					continue
				}
				b.StartTimer()

				began := time.Now()
				Must(b, cmd.Process.Signal(syscall.SIGINT))
				_, _ = io.Copy(io.Discard, stdout)
				_ = cmd.Wait()
				slowest = max(slowest, time.Since(began))
				Equal(b, "exit code", cmd.ProcessState.ExitCode(), 130)
			}
			b.ReportMetric(slowest.Seconds(), "slowest-s")
		})
	}
}
