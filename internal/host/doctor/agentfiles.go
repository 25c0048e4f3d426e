package doctor

import (
	"strings"

	"github.com/ralph-box/ralph-box/internal/host/userfiles"
)

// checkAgentFiles says which of the user's own files a run would share, or offers to share them.
func (d *doctor) checkAgentFiles() (string, error) {
	if offer := userfiles.Offer(d.cmd.Config, d.cmd.Repo.Dir); offer != "" {
		return offer, nil
	}
	var lines []string
	for _, found := range userfiles.Shared(d.cmd) {
		lines = append(lines, found.Describe()...)
	}
	if lines == nil {
		return "no file of yours is copied for an agent", nil
	}
	return strings.Join(lines, "\n"), nil
}
