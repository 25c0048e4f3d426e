package box

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/mounts"
)

// GatesFailed returns the ending for gates that fail in a box. Before the general fix it puts what the
// box lacked, which is refused hosts and ignored files that their output names, and what the gates advise.
func (s *Source) GatesFailed(lead string, failed event.Results, fix string) *event.Ending {
	message := lead + ": " + text.Line(failed.Cause(), 800)
	var fixes []string
	refused := s.cmd.Events.RefusedHosts()
	if len(refused) > 0 {
		message += "; the box was refused " + text.List(refused)
		fixes = append(fixes, "if that is needed, allow it with --allow-host "+strings.Join(refused, ","))
	}
	for _, result := range failed {
		isExplained := result.Gate == gate.Install && len(refused) > 0
		if result.Fix != "" && !isExplained {
			fixes = append(fixes, fmt.Sprintf("for %s, %s", result.Gate, text.Line(result.Fix, 300)))
		}
	}
	if missed := s.missedFiles(failed); len(missed) > 0 {
		line, _ := json.Marshal(slices.Concat(s.cmd.Config.ShowFiles, missed[:min(len(missed), MaxListed)]))
		fixes = append(fixes, fmt.Sprintf("a box gets no ignored file unless you name it; "+
			"for %s, put this line in .ralph/config.yaml: show_files: %s", text.List(missed), line))
	}
	if _, skipped := s.cmd.Config.Workflow.Parts(); skipped != nil {
		fixes = append(fixes, "`ralph-box trust` gives the box what the project's CI has: "+strings.Join(skipped, "; "))
	}
	return &event.Ending{
		Reason:  event.GatesFailed,
		Message: message,
		Fix:     strings.Join(slices.Compact(append(fixes, fix)), "\n"),
	}
}

var pathInOutput = lazy.Regexp(`[\pL\pN._@+/-]+`)

// missedFiles returns the user's ignored files that failed gates speak of, and that their box lacked.
func (s *Source) missedFiles(failed event.Results) (names []string) {
	for _, result := range failed {
		said := result.Cause + "\n" + result.Output + "\n" + result.Command
		for _, word := range pathInOutput().FindAllString(said, -1) {
			for _, name := range s.pathsMeantBy(word) {
				if !slices.Contains(names, name) && s.isMissed(name) {
					names = append(names, name)
				}
			}
		}
	}
	return names
}

// pathsMeantBy returns the project's paths that a word in a gate's output may stand for. It may be a full
// path in the box, or start in the gate's own folder.
func (s *Source) pathsMeantBy(word string) []string {
	word = path.Clean(strings.TrimRight(word, "."))
	paths := []string{word}
	for _, root := range []string{mounts.Workspace, checkoutName} {
		if _, inside, found := strings.Cut(word, root+"/"); found {
			paths = append(paths, inside)
		}
	}
	for _, entry := range s.Survey.Ignored {
		if strings.HasSuffix(entry, "/"+word) {
			paths = append(paths, entry)
		}
	}
	return paths
}

func (s *Source) isMissed(name string) bool {
	if !filepath.IsLocal(name) || !s.Survey.IsIgnored(name) || s.Survey.Rules.IsReserved(name) || s.isShown(name) {
		return false
	}
	info, err := os.Lstat(s.cmd.Repo.Dir.Path(name))
	isPlainWord := !strings.ContainsAny(name, "./") // such as "build", which need not mean the folder
	if err != nil || info.IsDir() && isPlainWord {
		return false
	}
	return !slices.ContainsFunc(strings.Split(name, "/"), isDependencyFolder)
}
