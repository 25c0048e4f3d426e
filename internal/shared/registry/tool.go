package registry

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// toolTimeout is generous: a tool that is cut short leaves its registry refused.
const toolTimeout = 15 * time.Second

// A question is one run of a tool, in a folder of its own.
type question struct {
	command string // split at spaces
	env     []string
	files   map[string]string
}

// ask returns all that the tool printed, whether or not it failed, or nothing
// if it is not installed.
func (s settings) ask(ctx context.Context, q question) string {
	words := strings.Fields(q.command)
	program := s.find(words[0])
	if program == "" {
		return ""
	}
	dir, err := os.MkdirTemp("", "ralph-box-registry-")
	if err != nil {
		return ""
	}
	defer os.RemoveAll(dir)
	if !s.trusts(dir) {
		return ""
	}
	for name, content := range q.files {
		if os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600) != nil {
			return ""
		}
	}

	ctx, cancel := context.WithTimeout(ctx, toolTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, words[1:]...)
	cmd.Dir = dir
	cmd.Env = slices.Concat(s.env, []string{
		"PATH=" + strings.Join(s.path(), ":"), "PWD=" + dir, "NO_COLOR=1", "COLUMNS=1000",
		// No downloads, and nothing left behind.
		"GOTOOLCHAIN=local", "COREPACK_ENABLE_NETWORK=0", "COREPACK_DEFAULT_TO_LATEST=0", "RUSTUP_AUTO_INSTALL=0",
		"npm_config_update_notifier=false", "npm_config_cache=" + dir, "CARGO_HOME=" + dir,
	}, q.env)
	// A version manager's shim has children of its own.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	output, _ := cmd.CombinedOutput()
	return string(output)
}

// path leaves out such folders as the project's .venv/bin.
func (s settings) path() []string {
	return slices.DeleteFunc(filepath.SplitList(s.get("PATH")), func(dir string) bool { return !s.trusts(dir) })
}

func (s settings) find(program string) string {
	for _, dir := range s.path() {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil && s.trusts(path) {
			return path
		}
	}
	return ""
}
