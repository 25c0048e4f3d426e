package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

var peakMemory = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

func assertUnder100MB(t *testing.T, side string, status []byte) {
	t.Helper()
	kB, err := strconv.Atoi(string(peakMemory.FindSubmatch(status)[1]))
	Must(t, err)
	t.Logf("the %s peaked at %d MB", side, kB>>10)
	if kB>>10 >= 100 {
		t.Fail()
	}
}

func TestSlowFloodOfOutput(t *testing.T) {
	skipUnlessSlow(t)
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
			p := newDockerProject(t, Files{".gitignore": "*.pid\n"})
			p.Env = []string{"LOG_FILE=" + p.Home + "/log"}
			cmd := p.Command("run", "--json", "--agent-cmd", WriteOne+"; "+flood+`; cp /proc/1/status box.pid
				echo; echo 'the' 'end'; until [ -e go.pid ]; do sleep 0.1; echo 'the' 'end'; done`)
			stdout, err := cmd.StdoutPipe()
			Must(t, err, cmd.Start())
			t.Cleanup(func() { _ = cmd.Process.Kill() })
			lines := bufio.NewScanner(stdout)
			read := 0
			for lines.Scan() && !bytes.Contains(lines.Bytes(), []byte("the end")) {
				read += len(lines.Bytes())
			}
			host, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			Must(t, err, lines.Err())
			assertUnder100MB(t, "host", host)
			assertUnder100MB(t, "box", []byte(p.InBox("cat box.pid")))
			p.InBox("touch go.pid")
			for lines.Scan() {
				continue
			}
			Must(t, cmd.Wait())
			t.Logf("%d MB came through", read/1e6)
			Equal(t, "files over 5 MB", Sh(t, p.Home, "find . -name 'ledger.db' -size +5M -o -name log -size +5M"), "")
			Contains(t, Sh(t, p.Home, "grep WARN log"), "stored output has reached 2 MB")
		})
	}
}
