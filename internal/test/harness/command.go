package harness

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/tidwall/gjson"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// Command returns ralph-box with exactly these arguments, ready to start in the project.
func (p *Project) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(p.Program, args...)
	cmd.Dir = p.Dir
	cmd.Env = slices.Concat(BaseEnv, []string{"HOME=" + p.Home, "GIT_CONFIG_NOSYSTEM=1"}, p.Env)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so that a test can signal it as a terminal does
	return cmd
}

// ExecCommand runs a command to its end. Any other exit code than wantExit ends the test.
func (p *Project) ExecCommand(wantExit int, cmd *exec.Cmd) (stdout, stderr string) {
	p.Helper()
	var out, errs strings.Builder
	cmd.Stdout = &out
	cmd.Stderr = &errs
	_ = cmd.Run()
	if code := cmd.ProcessState.ExitCode(); code != wantExit {
		p.Fatalf("exit %d, want %d\n%s%s", code, wantExit, &errs, &out)
	}
	return out.String(), errs.String()
}

// Exec runs ralph-box with exactly these arguments.
func (p *Project) Exec(wantExit int, args ...string) (stdout, stderr string) {
	p.Helper()
	return p.ExecCommand(wantExit, p.Command(args...))
}

// ExecInBox is Exec for a command that starts a box. It adds --engine, and returns both streams.
func (p *Project) ExecInBox(wantExit int, args ...string) string {
	p.Helper()
	stdout, stderr := p.Exec(wantExit, append(args, "--engine", p.Engine)...)
	return stdout + stderr
}

// OutputOf returns the standard output of a command that must succeed.
func (p *Project) OutputOf(args ...string) string {
	p.Helper()
	stdout, _ := p.Exec(0, args...)
	return stdout
}

// RefusalOf returns the standard error of a command that must be refused as wrong use.
func (p *Project) RefusalOf(args ...string) string {
	p.Helper()
	_, stderr := p.Exec(2, args...)
	return stderr
}

// Doctor runs `ralph-box doctor`, and returns each check as a line of "name status: detail | fix".
func (p *Project) Doctor(wantExit int, args ...string) string {
	p.Helper()
	stdout, _ := p.Exec(wantExit, append([]string{"doctor", "--json", "--engine", p.Engine}, args...)...)
	var report struct {
		OK     bool
		Checks []struct{ Name, Status, Detail, Fix string }
	}
	Must(p, json.Unmarshal([]byte(stdout), &report))
	Equal(p, "ok", report.OK, wantExit == 0)
	var lines strings.Builder
	for _, c := range report.Checks {
		Equal(p, c.Name+" has a fix", c.Fix != "", c.Status == "failed" || c.Status == "warning")
		fmt.Fprintf(&lines, "%s %s: %s | %s\n", c.Name, c.Status, c.Detail, c.Fix)
	}
	return lines.String()
}

// Verify runs `ralph-box verify` once, and returns its events as a JSON array.
func (p *Project) Verify(wantExit int, args ...string) gjson.Result {
	p.Helper()
	stdout, _ := p.Exec(wantExit, append([]string{"verify", "--json", "--engine", p.Engine}, args...)...)
	return gjson.Parse("[" + strings.ReplaceAll(strings.TrimSpace(stdout), "\n", ",") + "]")
}

// FieldOfEach lists one field of all events of a type, separated by spaces.
func FieldOfEach(events gjson.Result, eventType, field string) string {
	var values []string
	for _, e := range events.Get(`#(type=="` + eventType + `")#`).Array() {
		values = append(values, e.Get(field).String())
	}
	return strings.Join(values, " ")
}

// Verdicts lists the verdicts among the events with their first tags, sorted, as in "001:HOLLOW, 002:CONFIRMED".
func Verdicts(events gjson.Result) string {
	var all []string
	for _, e := range events.Get(`#(type=="verify.verdict")#`).Array() {
		all = append(all, strings.TrimSpace(fmt.Sprint(e.Get("spec"), ":", e.Get("verdict"), " ", e.Get("tags.0"))))
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}
