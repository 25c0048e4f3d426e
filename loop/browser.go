package loop

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
)

const browserStartTimeout = time.Minute

var chromiumNames = []string{"chromium", "chromium-browser", "google-chrome", "chrome"}

// serveBrowser runs Chromium, which the host drives through its debugging port. The box's folder is
// the browser's profile, and proxy is the URL that its requests go through.
func (b *box) serveBrowser(ctx context.Context, proxy string) error {
	program, err := findChromium(b.supervisor)
	if err != nil {
		return err
	}
	profile := b.settings.Dir
	marks := strings.NewReplacer(link.ProxyPlaceholder, proxy, link.ProfilePlaceholder, profile)
	args := []string{program}
	for _, flag := range b.settings.Verifier.Chromium {
		args = append(args, marks.Replace(flag))
	}
	browser, err := startServer(b.supervisor, proc.Command{Args: args, Dir: profile, Env: b.env.variables})
	if err != nil {
		return err
	}
	port, err := waitForDebugPort(ctx, browser, folder.Dir(profile))
	if err != nil {
		return err
	}
	doNothing := func(context.Context, link.VerifierTask) (link.VerifierResult, error) {
		return link.VerifierResult{}, nil
	}
	return serveVerifier(ctx, b.host, link.VerifierResult{Port: port}, doNothing)
}

func findChromium(supervisor *proc.Supervisor) (string, error) {
	for _, name := range chromiumNames {
		if program, err := supervisor.LookPath(name); err == nil {
			return program, nil
		}
	}
	return "", problem.Usage("a criterion needs a browser, and there is no Chromium where it would run").
		WithFix("leave out --image and --engine none, and ralph-box installs it; or install it there yourself")
}

// waitForDebugPort returns the port that Chromium writes to its profile once it listens.
func waitForDebugPort(ctx context.Context, browser *server, profile folder.Dir) (int, error) {
	began := awake.Now()
	for {
		file, _ := profile.Read("DevToolsActivePort")
		if port, _, isWhole := strings.Cut(string(file.Data), "\n"); isWhole {
			return strconv.Atoi(port)
		}
		if state := browser.state(); state.DownReason != "" || awake.Since(began) > browserStartTimeout {
			return 0, problem.Usage("Chromium did not start: %s", text.Line(state.Output, 600)).
				WithFix("try --rebuild, or give the box more --memory")
		}
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		time.Sleep(20 * time.Millisecond)
	}
}
