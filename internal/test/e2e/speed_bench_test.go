package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// The benchmarks named BenchmarkSpeed... each print rows of the table in
// docs/reference/performance.md. scripts/bench runs them.

func printRow(measure, result, baseline, target string, isMet bool) {
	met := "**no**"
	if isMet {
		met = "yes"
	}
	fmt.Printf("\n| %s | %s | %s | %s | %s |\n", measure, result, baseline, target, met)
}

func printRatio(measure string, ours, baseline time.Duration, target float64) {
	ratio := ours.Seconds() / baseline.Seconds()
	printRow(measure, fmt.Sprintf("%s, %.2f times", formatDuration(ours), ratio), formatDuration(baseline),
		fmt.Sprintf("%g times", target), ratio <= target)
}

func formatDuration(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.3g ms", float64(d)/float64(time.Millisecond))
	}
	return fmt.Sprintf("%.3g s", d.Seconds())
}

func median[T cmp.Ordered](all []T) T { return slices.Sorted(slices.Values(all))[len(all)/2] }

// sideBySide measures both in turn, so that they meet the same load, and returns the two medians.
func sideBySide(rounds int, ours, baseline func() time.Duration) (_, _ time.Duration) {
	var a, b []time.Duration
	for range rounds {
		a = append(a, ours())
		b = append(b, baseline())
	}
	return median(a), median(b)
}

func timed(do func()) time.Duration {
	began := time.Now()
	do()
	return time.Since(began)
}

// newWarmProject has a state folder that knows the image, as after any earlier run.
func newWarmProject(b testing.TB, files Files) *Project {
	b.Helper()
	warm := newDockerProject(b, nil)
	warm.Run(0, WriteOne)
	p := newDockerProject(b, files)
	p.Home = warm.Home
	return p
}

var speedFlags = []string{"--gate=test=true", "--clean-run=never", "--max-iterations=2000"}

func timeRun(p *Project, agent string, args ...string) time.Duration {
	p.Helper()
	return timed(func() { p.Exec(0, slices.Concat([]string{"run", "--agent-cmd", agent}, speedFlags, args)...) })
}

// bareLoop is the baseline: a shell loop in a container that runs the agent and commits. It returns
// the whole time, and that of each iteration but the first.
func bareLoop(p *Project, features int) (all time.Duration, each []time.Duration) {
	p.Helper()
	printTime := ""
	if features > 1 && features < 100 {
		printTime = "date +%s%N"
	}
	script := fmt.Sprintf(`for i in $(seq %d); do
		RALPH_FEATURE_ID=$i sh -c "$AGENT"; sh -c true; git add -A; git commit -qm $i
		%s
		done`, features, printTime)
	Files{"loop": script, "agent": WriteOne}.Write(p, p.Home)
	command := fmt.Sprintf(`docker run --rm --network none -u "$(id -u)" -v "$PWD:/w" -w /w \
		-e AGENT="$(cat %q/agent)" %s sh -ec "$(cat %[1]q/loop)"`, p.Home, image(p))
	var out string
	all = timed(func() { out = p.Sh(command) })
	var last int64
	for stamp := range strings.FieldsSeq(out) {
		now, err := strconv.ParseInt(stamp, 10, 64)
		Must(p, err)
		if last != 0 {
			each = append(each, time.Duration(now-last))
		}
		last = now
	}
	return all, each
}

// iterationTimes returns the time from each accepted feature to the next.
func iterationTimes(s *Session) (each []time.Duration) {
	accepted := s.All("iteration.accepted")
	for i, e := range accepted[1:] {
		each = append(each, e.Time.Sub(accepted[i].Time))
	}
	return each
}

func BenchmarkSpeedOfFeatures(b *testing.B) {
	for _, c := range []struct {
		name             string
		features, rounds int
		target           float64
	}{{"1 feature, warm image, launch to exit", 1, 9, 2.5}, {"100 features", 100, 5, 4}} {
		ours, baseline := sideBySide(c.rounds,
			func() time.Duration {
				return timeRun(newWarmProject(b, Files{".ralph/prd.json": PlanOf(c.features)}), WriteOne)
			},
			func() time.Duration { all, _ := bareLoop(newDockerProject(b, nil), c.features); return all })
		printRatio(c.name, ours, baseline, c.target)
	}
}

func BenchmarkSpeedOfALongRun(b *testing.B) {
	const agent = `echo $RALPH_FEATURE_ID > count; [ $RALPH_FEATURE_ID != 1010 ] || { echo last; ` + AwaitNote + ` }`
	files := Files{".ralph/prd.json": PlanOf(1010)}
	p := newWarmProject(b, files)
	young := newWarmProject(b, files)
	s := p.Start(agent, speedFlags...).Until("last")
	box := Sh(b, "/", "docker inspect --format '{{.State.Pid}}' "+s.One("box.started").Container)
	host := peakMegabytes(b, strconv.Itoa(s.Cmd.Process.Pid))
	guest := peakMegabytes(b, box)
	p.LeaveNote()
	late := iterationTimes(s.Wait(0))[988:1007]
	// This run's own start is minutes ago, and a shared machine's speed drifts by more than the target allows.
	early := iterationTimes(young.Run(4, agent, slices.Concat(speedFlags, []string{"--max-iterations=20"})...))
	printRatio("Iteration 1,000 against iteration 10, same tree size", median(late), median(early), 1.2)
	printRow("Peak memory in that run", fmt.Sprintf("host %.0f MB, box %.0f MB", host, guest), "", "60 MB each",
		max(host, guest) < 60)

	for _, command := range []string{"status", "plan"} {
		printProcess(p, "`"+command+"` after that run", func() { p.Exec(0, command) })
	}
}

func peakMegabytes(b *testing.B, pid string) float64 {
	kilobytes, err := strconv.ParseFloat(Sh(b, "/proc/"+pid, "awk '/^VmHWM/ { print $2 }' status"), 64)
	Must(b, err)
	return kilobytes / 1000
}

// printProcess prints the row for one short command. Its baseline is the time of `ralph-box --version`.
func printProcess(p *Project, measure string, run func()) {
	whole, start := sideBySide(41,
		func() time.Duration { return timed(run) },
		func() time.Duration { return timed(func() { p.Exec(0, "--version") }) })
	printRow(measure, formatDuration(whole), formatDuration(start)+" for `--version`", "40 ms",
		whole < 40*time.Millisecond)
}

func BenchmarkSpeedOfCommands(b *testing.B) {
	p := NewProject(b, Files{".ralph/prd.json": PlanOf(50)})
	p.Run(0, WriteOne, speedFlags...)
	for _, command := range []string{"status", "plan"} {
		printProcess(p, "`"+command+"`, with 50 features built", func() { p.Exec(0, command) })
	}
	p.Exec(0, "plugin", "install")
	for _, hook := range []struct{ name, event string }{
		{"session-start", "SessionStart"}, {"post-tool-use", "PostToolUse"}, {"stop", "Stop"},
	} {
		printProcess(p, "The hook `"+hook.name+"` there", func() {
			cmd := p.Command("hook", hook.name)
			cmd.Stdin = HookInput(p.Dir, hook.event, `"tool_name": "Write", "tool_input": {"file_path": "f001.txt"}`)
			p.ExecCommand(0, cmd)
		})
	}
}

func BenchmarkSpeedOfALargeRepository(b *testing.B) {
	const rounds = 5
	const features = 6
	p := newWarmProject(b, Files{".ralph/prd.json": PlanOf(2*rounds*features + 1)})
	for i := range 50_000 {
		name := filepath.Join(p.Dir, "src", strconv.Itoa(i/100), strconv.Itoa(i)+".txt")
		Must(b, os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(name), 0o644))
	}
	// Git reads every file that is as new as its index.
	p.Sh("git config gc.auto 0; sleep 2; git add src; git commit -qm large; git gc -q; sync")
	flags := slices.Concat(speedFlags, []string{"--max-iterations=" + strconv.Itoa(features)})
	for _, c := range []struct{ name, prepare string }{
		{"An iteration in a repository of 50,000 files", "echo /.ralph >> .git/info/exclude"},
		{"The same with the plan in each commit", "git add -f .ralph/prd.json; git commit -qm plan"},
	} {
		p.Sh(c.prepare)
		ours, baseline := sideBySide(rounds,
			func() time.Duration { return median(iterationTimes(p.Run(4, WriteOne, flags...))) },
			func() time.Duration {
				_, each := bareLoop(p, features)
				p.Sh("git rm -q f?.txt; git commit -qm again") // so that its next round has work to commit
				return median(each)
			})
		printRatio(c.name, ours, baseline, 5)
	}

	p.Sh("git rm -q --cached .ralph/prd.json; git commit -qm 'No plan'")
	var waits []time.Duration
	for range rounds + 1 {
		p.WriteFile(".ralph/prd.json", PlanOf(1))
		var s *Session
		waits = append(waits, timed(func() {
			s = p.Start("echo working; date +%N > stamp", speedFlags...).Until("working")
		}))
		s.Wait(0)
	}
	wait := median(waits[1:]) // the first catches up with the baseline's commits
	printRow("A second run there, from its launch to its agent", formatDuration(wait), "", "2 s", wait <= 2*time.Second)
}

func BenchmarkSpeedOfGates(b *testing.B) {
	gates := func(names ...string) func() time.Duration {
		return func() time.Duration {
			var flags []string
			for _, name := range names {
				flags = append(flags, "--gate="+name+"=sleep 2")
			}
			s := newWarmProject(b, nil).Run(0, WriteOne, append(flags, "--clean-run=never")...)
			return s.One("iteration.accepted").Time.Sub(s.One("agent.finished").Time)
		}
	}
	three, one := sideBySide(1, gates("lint", "types", "test"), gates("test"))
	printRatio("Three gates that each wait 2 s, against one", three, one, 1.15)
}

// BenchmarkSpeedOfProof times a feature that adds a function, and a test of it to one of ten files that take 1 s each.
func BenchmarkSpeedOfProof(b *testing.B) {
	const agent = `printf '\n\ndef product(a, b):\n    return a * b\n' >> calc.py
		printf '\n\ndef test_product():\n    assert calc.product(2, 3) == 6\n' >> test_0.py`
	files := Files{
		"calc.py":  "def add(a, b):\n    return a + b\n",
		"tests.sh": "pytest=pytest\npython3 -m $pytest\n", // hides its runner
	}
	for i := range 10 {
		files[fmt.Sprintf("test_%d.py", i)] = "import time\n\nimport calc\n\n\n" +
			fmt.Sprintf("def test_%d():\n    time.sleep(1)\n    assert calc.add(1, 2) == 3\n", i)
	}
	for _, c := range []struct{ name, gate string }{
		{"The verdict on a proved feature, against its test gate", "python3 -m pytest"},
		{"The same if the gate can only run every test", "sh tests.sh"},
	} {
		s := newToolchainProject(b, "python", files).Run(0, agent, "--gate=test="+c.gate, "--clean-run=never")
		accepted := s.One("iteration.accepted")
		Equal(b, "the grade", accepted.Proof, "proven")
		baseline := s.All("gate.finished")[0].Time.Sub(s.All("gate.started")[0].Time)
		printRatio(c.name, accepted.Time.Sub(s.One("agent.finished").Time), baseline, 1+3.25)
	}
}

func BenchmarkSpeedOfStopping(b *testing.B) {
	p := newWarmProject(b, nil)
	stop := func(trap string) (each []time.Duration) {
		for range 5 {
			s := p.Start(trap + WriteOne + "; echo working; sleep 1000").Until("working")
			each = append(each, timed(func() {
				s.Signal(syscall.SIGINT).Drain()
			}))
			s.Wait(130)
		}
		return each
	}
	obeyed := median(stop(""))
	printRow("Ctrl-C to exit, container gone", formatDuration(obeyed), "", "0.5 s", obeyed < time.Second/2)
	ignored := slices.Max(stop("trap '' TERM; "))
	printRow("The same if the agent ignores it, slowest of 5", formatDuration(ignored), "", "7 s, for a cancelled job",
		ignored < 7*time.Second)
}
