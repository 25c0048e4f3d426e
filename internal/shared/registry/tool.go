package registry

import (
	"context"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// toolTimeout is generous: a tool that is cut short leaves its registry refused.
const toolTimeout = time.Minute

// A toolCall is one run of a package manager, in a temporary folder that holds the files.
type toolCall struct {
	command string // split at spaces
	env     []string
	files   map[string]string
}

// output returns all that the tool printed, whether or not it failed, or nothing
// if it is not installed.
func (s settings) output(ctx context.Context, call toolCall) string {
	words := strings.Fields(call.command)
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
	for name, content := range call.files {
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
	}, call.env)
	// The whole process group is killed, because a version manager's shim has children of its own.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	output, _ := cmd.CombinedOutput()
	return string(output)
}

// path returns the folders of PATH, without those in the project, such as its .venv/bin.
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

// printedBy finds registries in what a tool prints. The pattern's group is a registry's address.
func (s settings) printedBy(ctx context.Context, kind Ecosystem, call toolCall, pattern lazy.Pattern) []Registry {
	var found []Registry
	for _, match := range pattern.FindAllStringSubmatch(s.output(ctx, call), -1) {
		found = append(found, Registry{Ecosystem: kind, URL: match[1]})
	}
	return found
}

// contactedBy is for a tool that cannot print its registry. It gives the tool a proxy that refuses everything, and
// returns the first address that the tool asks for.
func (s settings) contactedBy(ctx context.Context, ecosystem Ecosystem, call toolCall) []Registry {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil
	}
	first := make(chan string, 1)
	refuse := func(w http.ResponseWriter, r *http.Request) {
		address := "http://" + r.Host
		if r.Method == http.MethodConnect {
			address = "https://" + strings.TrimSuffix(r.Host, ":443")
		}
		select {
		case first <- address:
		default:
		}
		w.WriteHeader(http.StatusForbidden)
	}
	server := http.Server{ReadHeaderTimeout: time.Second, Handler: http.HandlerFunc(refuse)}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	defer serving.Wait()
	defer server.Close()

	proxyURL := "http://" + listener.Addr().String()
	call.env = slices.Concat(
		assign(proxyURL, "HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy", "CARGO_HTTP_PROXY"),
		[]string{"NO_PROXY=", "no_proxy=", "CARGO_NET_RETRY=0", "CARGO_NET_OFFLINE=false"})
	s.output(ctx, call)
	select {
	case address := <-first:
		return []Registry{{Ecosystem: ecosystem, URL: address}}
	default:
		return nil
	}
}
