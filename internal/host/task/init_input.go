package task

import (
	"context"
	"io"
	"os"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/mounts"
)

// maxRequirements is about a third of the smallest context that an agent has.
const maxRequirements = 256 << 10

// ReadRequirements returns the text of the file that `init --from` names. The name "-" stands for stdin.
func ReadRequirements(name string, stdin io.Reader) (string, error) {
	data, err := readHead(name, stdin, maxRequirements+1)
	if err != nil {
		return "", problem.Usage("the requirements cannot be read: %v", err).WithFix("correct --from")
	}
	if len(data) > maxRequirements {
		return "", problem.Usage("the requirements are over %d KB", maxRequirements>>10).
			WithFix("give a summary, and put the details into specs/*.md, where agents find them")
	}
	decoded, _ := text.Decode(data)
	if strings.Contains(decoded, "\x00") {
		return "", problem.Usage("the requirements are not text").WithFix("save them as Markdown or plain text")
	}
	requirements := strings.TrimSpace(text.Clean(decoded))
	if requirements == "" {
		return "", problem.Usage("the requirements are empty").WithFix("say in them what is to be built")
	}
	return requirements, nil
}

// readHead returns at most limit bytes of a file, or of stdin if name is "-".
func readHead(name string, stdin io.Reader, limit int64) ([]byte, error) {
	if name == "-" {
		return io.ReadAll(io.LimitReader(stdin, limit))
	}
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit))
}

// EnsureRepository starts a git repository in the current directory, unless that is in one. It tells the user if it
// does.
func EnsureRepository(ctx context.Context, tell func(string)) error {
	cwd, err := os.Getwd()
	if err != nil {
		return err
	}
	if !repo.IsOutside(ctx, cwd) {
		return nil
	}
	if (mounts.Policy{Project: cwd}).HoldsHome() {
		return problem.Usage("%s holds your home folder, which a box must not see", cwd).
			WithFix("make a folder for the project, and run this there")
	}
	if err := repo.Create(ctx, cwd); err != nil {
		return err
	}
	tell("Started a git repository in " + cwd)
	return nil
}
