package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

var peakMemory = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

func assertUnder100MB(t *testing.T, side string, status []byte) {
	t.Helper()
	kB, err := strconv.Atoi(string(peakMemory.FindSubmatch(status)[1]))
	Must(t, err)
	if t.Logf("the %s peaked at %d MB", side, kB>>10); kB>>10 >= 100 {
		t.Fail()
	}
}

func TestSlowFloodOfOutput(t *testing.T) {
	slow(t)
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the memory is read from /proc")
	}
	for name, flood := range map[string]string{
		"lines":    `yes 'a line of forty characters, or nearly.' | head -c 200000000`,
		"one line": `head -c 200000000 /dev/zero | tr '\0' x`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, docker, Files{".gitignore": "*.pid\n"})
			p.env = []string{"LOG_FILE=" + p.home + "/log"}
			cmd := p.command("run", "--json", "--agent-cmd", writeOne+"; "+flood+`; cp /proc/1/status box.pid
				echo; echo 'the' 'end'; until [ -e go.pid ]; do sleep 0.1; echo 'the' 'end'; done`)
			stdout, err := cmd.StdoutPipe()
			Must(t, err, cmd.Start())
			t.Cleanup(func() { _ = cmd.Process.Kill() })
			lines, read := bufio.NewScanner(stdout), 0
			for lines.Scan() && !bytes.Contains(lines.Bytes(), []byte("the end")) {
				read += len(lines.Bytes())
			}
			host, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			Must(t, err, lines.Err())
			assertUnder100MB(t, "host", host)
			assertUnder100MB(t, "box", []byte(p.inBox("cat box.pid")))
			p.inBox("touch go.pid")
			for lines.Scan() {
				continue
			}
			Must(t, cmd.Wait())
			t.Logf("%d MB came through", read/1e6)
			Equal(t, "files over 5 MB", Sh(t, p.home, "find . -name 'ledger.db' -size +5M -o -name log -size +5M"), "")
			Contains(t, Sh(t, p.home, "grep WARN log"), "stored output has reached 2 MB")
		})
	}
}

func TestReaderThatStallsHoldsNothingUp(t *testing.T) {
	t.Parallel()
	p := interruptible(t, none)
	s := p.start(writeOne + `; yes "$(printf %0999d 0)" | head -n 6000`)
	eventually(t, "both features are done", func() bool { return !strings.Contains(p.read(".ralph/prd.json"), "false") })
	s.wait(0) // which checks that each line is a whole event
	Equal(t, "accepted", len(s.all("iteration.accepted")), 2)
	Equal(t, "the last event", s.last().Type, "run.finished")
	Contains(t, s.text("notice"), "read too slowly")
}

func TestClosedOutputDoesNotEndTheRun(t *testing.T) {
	t.Parallel()
	p := interruptible(t, none)
	cmd := p.command("run", "--json", "--engine", "none", "--agent-cmd", writeOne)
	stdout, err := cmd.StdoutPipe()
	Must(t, err, stdout.Close(), cmd.Run())
	Equal(t, "commits", p.subjects(), "start; feat: Write file 1; feat: Write file 2")
}

func TestControlSequencesNeverReachTheTerminal(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, nil)
	const noise = `printf 'a\033[2Jb\033]0;title\007c\rd\010e\302\23331mf\033Pq\n'`
	stdout, stderr := p.exec(3, "run", "--engine", "none", "--agent-cmd", noise+"; "+noise+" >&2; printf '<fatal>'; "+noise)
	Contains(t, stderr, "agent | abcde", "agent ! abcde")
	Lacks(t, stdout+stderr, "\x1b", "\r", "\b", "\a", "\u009b")
}
