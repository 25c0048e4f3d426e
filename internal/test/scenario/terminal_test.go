package scenario

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// A terminal is a real pseudo-terminal, and an emulator that shows what a person would see.
type terminal struct {
	*Project
	cmd     *exec.Cmd
	keys    *os.File
	reading sync.WaitGroup

	mu     sync.Mutex
	screen *vt.Emulator
	raw    strings.Builder
}

func inTerminal(p *Project, columns uint16, args ...string) *terminal {
	p.Helper()
	const rows = 24
	tty := &terminal{Project: p, cmd: p.Command(args...), screen: vt.NewEmulator(int(columns), rows)}
	tty.cmd.SysProcAttr = &syscall.SysProcAttr{}
	tty.cmd.Env = append(tty.cmd.Env, "TERM=xterm-256color")
	var err error
	tty.keys, err = pty.StartWithSize(tty.cmd, &pty.Winsize{Cols: columns, Rows: rows})
	Must(p, err)
	tty.reading.Go(func() { _, _ = io.Copy(tty, tty.keys) })
	p.Cleanup(func() {
		_ = tty.cmd.Process.Kill()
		tty.keys.Close()
		if p.Failed() {
			p.Logf("the terminal has:\n%s", tty.history())
		}
	})
	return tty
}

func (tty *terminal) Write(data []byte) (int, error) {
	tty.mu.Lock()
	defer tty.mu.Unlock()
	tty.raw.Write(data)
	return tty.screen.Write(data)
}

// await returns the screen once it shows all the words, and no frame is half drawn.
func (tty *terminal) await(words ...string) (shown string) {
	tty.Helper()
	Eventually(tty, fmt.Sprintf("the screen shows %q", words), func() bool {
		tty.mu.Lock()
		defer tty.mu.Unlock()
		shown = tty.screen.String()
		for _, word := range words {
			if !strings.Contains(shown, word) {
				return false
			}
		}
		raw := tty.raw.String()
		return strings.Count(raw, ansi.SetModeSynchronizedOutput) == strings.Count(raw,
			ansi.ResetModeSynchronizedOutput)
	})
	return shown
}

// history is the scrollback and the screen.
func (tty *terminal) history() string {
	tty.mu.Lock()
	defer tty.mu.Unlock()
	var all strings.Builder
	for _, line := range tty.screen.Scrollback().Lines() {
		fmt.Fprintln(&all, line.String())
	}
	return all.String() + tty.screen.String()
}

func (tty *terminal) resize(columns, rows uint16) {
	tty.mu.Lock()
	defer tty.mu.Unlock()
	tty.screen.Resize(int(columns), int(rows))
	Must(tty, pty.Setsize(tty.keys, &pty.Winsize{Cols: columns, Rows: rows}))
}

func (tty *terminal) wait(wantExit int) {
	tty.Helper()
	_ = tty.cmd.Wait()
	tty.reading.Wait()
	Equal(tty, "the exit code", tty.cmd.ProcessState.ExitCode(), wantExit)
}

const printsALot = `seq -f "line %g of $RALPH_FEATURE_ID" 100
	echo 'किताब पानी किताब पानी किताब पानी किताब पानी किताब पानी किताब पानी किताब पानी किताब ⚠️ ⚠️'
	printf '\033[2J\033[Hcleared\n'; `

func TestHeaderStaysAboveTheOutput(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(3)})
	tty := inTerminal(p, 100, "run", "--engine=none", "--agent-cmd", printsALot+WriteOne, "--gate=lint=true",
		"--gate", "test=[ ! -e f002.txt ] || until [ -e "+p.Home+"/go ]; do sleep 0.05; done")
	const progress = "1/3 (33%) complete | 0 blocked | 2 remaining"
	rows := strings.Split(tty.await(progress, "✓ lint", "● test", "line 100 of 002"), "\n")
	Contains(t, rows[0], progress)
	Contains(t, rows[1], "elapsed | $0.00")
	Contains(t, rows[2], "002 (feature) Write file 2")
	Contains(t, rows[3], "gates | ")

	fmt.Fprint(tty.keys, "\n")
	Eventually(t, "the header is painted again", func() bool { return !strings.Contains(tty.await(progress), rows[1]) })

	for _, columns := range []int{60, 120} {
		tty.resize(uint16(columns), 24)
		shown := tty.await("\n"+strings.Repeat("─", columns-1)+"\n", "line 100 of 002")
		Equal(t, fmt.Sprint("the header's place at ", columns), strings.Index(shown, progress), 0)
	}

	attached := inTerminal(p, 80, "attach")
	attached.await(progress, "● test")
	p.WriteHomeFile("go", "")
	tty.wait(0)
	attached.wait(0)
	tty.await("Finished with exit code 0", "ralph-box report")
	Lacks(t, tty.history()+attached.history(), "remaining", "───")
	var want []string
	for i := range 300 {
		want = append(want, fmt.Sprintf("line %d of 00%d", i%100+1, i/100+1))
	}
	Equal(t, "the scrollback", fmt.Sprint(regexp.MustCompile(`line \d+ of \d+`).FindAllString(tty.history(), -1)),
		fmt.Sprint(want))
}

func TestHeaderHasALineForEachBoxAndGoesAtCtrlC(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(3)})
	p.Env = []string{"NO_COLOR=1"}
	tty := inTerminal(p, 60, "run", "--engine=none", "--parallel=3", "--agent-cmd", "sleep 600")
	tty.await("001 agent  Write file 1", "002 agent  Write file 2", "003 agent  Write file 3")
	fmt.Fprint(tty.keys, "\x03")
	tty.wait(130)
	Lacks(t, tty.history(), "remaining", "───")
	// The run sent nothing that would outlast it: no colour, no scrolling region, and no mode but a frame's own.
	sent := strings.ReplaceAll(tty.raw.String(), ansi.SetModeSynchronizedOutput, "")
	sent = strings.ReplaceAll(sent, ansi.ResetModeSynchronizedOutput, "")
	sent = regexp.MustCompile(`(?s)\x1b\[\?7l.*?\x1b\[\?7h`).ReplaceAllStringFunc(sent, func(frame string) string {
		return frame[5 : len(frame)-5]
	})
	Equal(t, "lasting sequences",
		fmt.Sprintf("%q", regexp.MustCompile(`\x1b\[[0-9;?]*[mrhl]`).FindAllString(sent, 3)), "[]")
}

func TestHeaderCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	for env, flag := range map[string]string{"SHOW_PROGRESS_HEADER=false": "--once", "A=b": "--quiet"} {
		p := NewProject(t, nil)
		p.Env = []string{env}
		tty := inTerminal(p, 80, "run", "--engine=none", flag, "--agent-cmd", "sleep 0.2; "+WriteOne)
		tty.wait(0)
		Contains(t, tty.history(), "Finished with exit code 0")
		Lacks(t, tty.raw.String(), "remaining", ansi.SetModeSynchronizedOutput)
	}
}

func TestSummaryFitsAScreen(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{".ralph/prd.json": PlanOf(16), ".ralph/config.yaml": NoFixes})
	tty := inTerminal(p, 80, "run", "--engine=none", NoBroken, "--agent-cmd",
		WriteOne+`; case $RALPH_FEATURE_ID in *[13579]) echo "$RALPH_FEATURE_ID" > broken; esac`)
	tty.wait(3)
	Contains(t, tty.screen.String(), "Finished with exit code 3", "Accepted", "Blocked", "Next")
}
