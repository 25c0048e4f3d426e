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

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// The benchmarks named BenchmarkSpeed... each print rows of the table in
// docs/reference/performance.md. scripts/bench runs them.

func printRow(measure, result, baseline, target string, isMet bool) {
	fmt.Printf("\n| %s | %s | %s | %s | %s |\n", measure, result, baseline, target, map[bool]string{true: "yes", false: "**no**"}[isMet])
}

func printRatio(measure string, ours, baseline time.Duration, target float64) {
	ratio := ours.Seconds() / baseline.Seconds()
	printRow(measure, fmt.Sprintf("%s, %.2f times", brief(ours), ratio), brief(baseline), fmt.Sprintf("%g times", target), ratio <= target)
}

func brief(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.3g ms", float64(d)/float64(time.Millisecond))
	}
	return fmt.Sprintf("%.3g s", d.Seconds())
}

func median[T cmp.Ordered](all []T) T { return slices.Sorted(slices.Values(all))[len(all)/2] }

// sideBySide takes turns, so that both meet the same load, and returns the medians.
func sideBySide(rounds int, ours, baseline func() time.Duration) (_, _ time.Duration) {
	var a, b []time.Duration
	for range rounds {
		a, b = append(a, ours()), append(b, baseline())
	}
	return median(a), median(b)
}

func timed(do func()) time.Duration {
	began := time.Now()
	do()
	return time.Since(began)
}

// newWarmProject has a state folder that knows the image, as after any earlier run.
func newWarmProject(b testing.TB, files Files) *project {
	b.Helper()
	warm := newProject(b, docker, Files{})
	warm.run(0, writeOne)
	p := newProject(b, docker, files)
	p.home = warm.home
	return p
}

var speedFlags = []string{"--gate=test=true", "--clean-run=never", "--max-iterations=2000"}

func (p *project) timeRun(agent string, args ...string) time.Duration {
	p.Helper()
	return timed(func() { p.exec(0, slices.Concat([]string{"run", "--agent-cmd", agent}, speedFlags, args)...) })
}

// bareLoop is the baseline. It returns the time in all, and that of each iteration but the first.
func (p *project) bareLoop(features int) (all time.Duration, each []time.Duration) {
	p.Helper()
	script := fmt.Sprintf(`for i in $(seq %d); do RALPH_FEATURE_ID=$i sh -c "$AGENT"; sh -c true; git add -A; git commit -qm $i; %s done`,
		features, map[bool]string{true: "date +%s%N;"}[features < 100 && features > 1])
	Files{"loop": script, "agent": writeOne}.Write(p, p.home)
	command, out := fmt.Sprintf(`docker run --rm --network none -u "$(id -u)" -v "$PWD:/w" -w /w -e AGENT="$(cat %q/agent)" %s sh -ec "$(cat %[1]q/loop)"`, p.home, image(p)), ""
	all = timed(func() { out = p.sh(command) })
	var last int64
	for stamp := range strings.FieldsSeq(out) {
		now, err := strconv.ParseInt(stamp, 10, 64)
		if Must(p, err); last != 0 {
			each = append(each, time.Duration(now-last))
		}
		last = now
	}
	return all, each
}

// iterations returns the time from each accepted feature to the next.
func (s *session) iterations() (each []time.Duration) {
	accepted := s.all("iteration.accepted")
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
				return newWarmProject(b, Files{".ralph/prd.json": planOf(c.features)}).timeRun(writeOne)
			},
			func() time.Duration { all, _ := newProject(b, docker, Files{}).bareLoop(c.features); return all })
		printRatio(c.name, ours, baseline, c.target)
	}
}

func BenchmarkSpeedOfALongRun(b *testing.B) {
	const agent = `echo $RALPH_FEATURE_ID > count; [ $RALPH_FEATURE_ID != 1010 ] || { echo last; ` + awaitNote + ` }`
	files := Files{".ralph/prd.json": planOf(1010)}
	p, young := newWarmProject(b, files), newWarmProject(b, files)
	s := p.start(agent, speedFlags...).until("last")
	box := Sh(b, "/", "docker inspect --format '{{.State.Pid}}' "+s.one("box.started").Container)
	host, guest := peakMegabytes(b, strconv.Itoa(s.cmd.Process.Pid)), peakMegabytes(b, box)
	p.letProceed()
	late := s.wait(0).iterations()[988:1007]
	// This run's own start is minutes ago, and a shared machine's speed drifts by more than the target allows.
	early := young.run(4, agent, slices.Concat(speedFlags, []string{"--max-iterations=20"})...).iterations()
	printRatio("Iteration 1,000 against iteration 10, same tree size", median(late), median(early), 1.2)
	printRow("Peak memory in that run", fmt.Sprintf("host %.0f MB, box %.0f MB", host, guest), "", "60 MB each", max(host, guest) < 60)

	for _, command := range []string{"status", "plan"} {
		p.printProcess("`"+command+"` after that run", func() { p.exec(0, command) })
	}
}

func peakMegabytes(b *testing.B, pid string) float64 {
	kilobytes, err := strconv.ParseFloat(Sh(b, "/proc/"+pid, "awk '/^VmHWM/ { print $2 }' status"), 64)
	Must(b, err)
	return kilobytes / 1000
}

// printProcess has the program's bare start for a baseline.
func (p *project) printProcess(measure string, run func()) {
	whole, start := sideBySide(41,
		func() time.Duration { return timed(run) },
		func() time.Duration { return timed(func() { p.exec(0, "--version") }) })
	printRow(measure, brief(whole), brief(start)+" for `--version`", "40 ms", whole < 40*time.Millisecond)
}

func BenchmarkSpeedOfCommands(b *testing.B) {
	p := newProject(b, none, Files{".ralph/prd.json": planOf(50)})
	p.run(0, writeOne, speedFlags...)
	for _, command := range []string{"status", "plan"} {
		p.printProcess("`"+command+"`, with 50 features built", func() { p.exec(0, command) })
	}
	p.exec(0, "plugin", "install")
	for _, hook := range []struct{ name, event string }{{"session-start", "SessionStart"}, {"post-tool-use", "PostToolUse"}, {"stop", "Stop"}} {
		p.printProcess("The hook `"+hook.name+"` there", func() {
			cmd := p.command("hook", hook.name)
			cmd.Stdin = hookInput(p.dir, hook.event, `"tool_name": "Write", "tool_input": {"file_path": "f001.txt"}`)
			p.finish(0, cmd)
		})
	}
}

func BenchmarkSpeedOfALargeRepository(b *testing.B) {
	const rounds, features = 5, 6
	p := newWarmProject(b, Files{".ralph/prd.json": planOf(2*rounds*features + 1)})
	for i := range 50_000 {
		name := filepath.Join(p.dir, "src", strconv.Itoa(i/100), strconv.Itoa(i)+".txt")
		Must(b, os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(name), 0o644))
	}
	// Git reads every file that is as new as its index.
	p.sh("git config gc.auto 0; sleep 2; git add src; git commit -qm large; git gc -q; sync")
	flags := slices.Concat(speedFlags, []string{"--max-iterations=" + strconv.Itoa(features)})
	for _, c := range []struct{ name, prepare string }{
		{"An iteration in a repository of 50,000 files", "echo /.ralph >> .git/info/exclude"},
		{"The same with the plan in each commit", "git add -f .ralph/prd.json; git commit -qm plan"},
	} {
		p.sh(c.prepare)
		ours, baseline := sideBySide(rounds,
			func() time.Duration { return median(p.run(4, writeOne, flags...).iterations()) },
			func() time.Duration {
				_, each := p.bareLoop(features)
				p.sh("git rm -q f?.txt; git commit -qm again") // so that its next round has work to commit
				return median(each)
			})
		printRatio(c.name, ours, baseline, 5)
	}

	p.sh("git rm -q --cached .ralph/prd.json; git commit -qm 'No plan'")
	var waits []time.Duration
	for range rounds + 1 {
		Files{".ralph/prd.json": planOf(1)}.Write(b, p.dir)
		var s *session
		waits = append(waits, timed(func() { s = p.start("echo working; date +%N > stamp", speedFlags...).until("working") }))
		s.wait(0)
	}
	wait := median(waits[1:]) // the first catches up with the baseline's commits
	printRow("A second run there, from its launch to its agent", brief(wait), "", "2 s", wait <= 2*time.Second)
}

func BenchmarkSpeedOfGates(b *testing.B) {
	gates := func(names ...string) func() time.Duration {
		return func() time.Duration {
			var flags []string
			for _, name := range names {
				flags = append(flags, "--gate="+name+"=sleep 2")
			}
			s := newWarmProject(b, Files{}).run(0, writeOne, append(flags, "--clean-run=never")...)
			return s.one("iteration.accepted").Time.Sub(s.one("agent.finished").Time)
		}
	}
	three, one := sideBySide(1, gates("lint", "types", "test"), gates("test"))
	printRatio("Three gates that each wait 2 s, against one", three, one, 1.15)
}

func BenchmarkSpeedOfStopping(b *testing.B) {
	p := newWarmProject(b, Files{})
	stop := func(trap string) (each []time.Duration) {
		for range 5 {
			s := p.start(trap + writeOne + "; echo working; sleep 1000").until("working")
			each = append(each, timed(func() {
				for s.signal(syscall.SIGINT); s.next(); {
					continue
				}
			}))
			s.wait(130)
		}
		return each
	}
	obeyed := median(stop(""))
	printRow("Ctrl-C to exit, container gone", brief(obeyed), "", "0.5 s", obeyed < time.Second/2)
	ignored := slices.Max(stop("trap '' TERM; "))
	printRow("The same if the agent ignores it, slowest of 5", brief(ignored), "", "7 s, for a cancelled job", ignored < 7*time.Second)
}
