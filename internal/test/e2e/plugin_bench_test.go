package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/memory"
	"github.com/ralph-box/ralph-box/internal/host/state"
	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// BenchmarkHook measures each hook as a whole process, in the user's own session.
func BenchmarkHook(b *testing.B) {
	for _, size := range []int{10_000, 100_000} {
		dir := NewRepo(b, Files{"go.mod": "module a\n"})
		home := b.TempDir()
		run := func(b *testing.B, stdin *strings.Reader, args string) string {
			cmd := exec.Command(Binary, strings.Fields(args)...)
			cmd.Dir = dir
			cmd.Stdin = stdin
			cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "RALPH_STATE_DIR=" + home}
			out, err := cmd.CombinedOutput()
			Must(b, err)
			Lacks(b, string(out), "ralph-box: hook:")
			return string(out)
		}
		run(b, strings.NewReader(""), "plugin install")
		fillMemory(b, state.ForProject(folder.Dir(home), Sh(b, dir, "pwd -P")).Memory(), size)
		const request = `{"type": "assistant", "message": {"usage": {"input_tokens": 1000}}}` + "\n"
		Files{"transcript": strings.Repeat(request, 100_000)}.Write(b, home)

		for _, c := range []struct{ name, args, event, file, want string }{
			{"session-start", "hook session-start", "SessionStart", "", "parser"},
			{"stop with no change", "hook stop", "Stop", "", ""},
			{"write", "hook post-tool-use", "PostToolUse", "a.txt", ""},
			{"write with gofmt", "hook post-tool-use", "PostToolUse", "a.go", "rewritten"},
			{"statusline", "statusline", "", "", "%"},
		} {
			b.Run(fmt.Sprintf("%d/%s", size, c.name), func(b *testing.B) {
				members := fmt.Sprintf(`"transcript_path": "%s/transcript", "tool_name": "Write", `+
					`"tool_input": {"file_path": %q}`, home, c.file)
				for b.Loop() {
					if c.file != "" {
						Files{c.file: UntidyGo}.Write(b, dir)
					}
					Contains(b, run(b, HookInput(dir, c.event, members), c.args), c.want)
				}
			})
		}
	}
}

func fillMemory(b *testing.B, path string, size int) {
	db, err := memory.Open(path)
	Must(b, err)
	defer db.Close()
	archive, err := db.Export()
	Must(b, err)
	for i := range size {
		archive.Observations = append(archive.Observations, memory.Observation{
			ID:     int64(i + 1),
			Time:   time.Now().Add(time.Duration(i-size) * time.Minute),
			Type:   memory.Discovery,
			Source: memory.Agent,
			Title:  fmt.Sprintf("The parser fails on case %d", i),
			Text:   strings.Repeat(fmt.Sprintf("word%d ", i%997), 20),
		})
	}
	_, err = db.Import(archive)
	Must(b, err)
}
