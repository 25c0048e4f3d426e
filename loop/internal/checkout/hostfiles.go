package checkout

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// RalphDir is the project's folder for ralph-box's own files.
const RalphDir = ".ralph"

// HostFiles are the box's copies of the files that only the host may change, such as the plan and
// init.sh. An edit of a copy is reported to the host and then undone.
type HostFiles struct {
	host         *link.Client
	dir          folder.Dir
	planName     string
	progressName string
	// isDraft means that the agent's work is in these files, so its edits stay.
	isDraft bool

	files []folder.File // as the host has them
	// planWasRemoved means that an agent has removed the plan during the present task.
	planWasRemoved bool
	taskFiles      []folder.File // as the last task had them; the next task brings only the differences
}

// NewHostFiles returns the files that settings name. Restore writes them.
func NewHostFiles(host *link.Client, settings link.Settings) *HostFiles {
	return &HostFiles{
		host:         host,
		dir:          folder.Dir(settings.Dir),
		planName:     settings.PlanName,
		progressName: settings.ProgressName,
		isDraft:      settings.Job == link.JobInit,
		files:        settings.Files,
	}
}

// Find returns one of the files as the host has it.
func (h *HostFiles) Find(name string) (file folder.File, found bool) {
	i := slices.IndexFunc(h.files, func(f folder.File) bool { return f.Name == name })
	if i < 0 {
		return folder.File{}, false
	}
	return h.files[i], true
}

// Update applies the changes that come with a task.
func (h *HostFiles) Update(updates []link.FileDelta) error {
	h.taskFiles = link.ApplyDeltas(h.taskFiles, updates)
	h.files = h.taskFiles
	h.planWasRemoved = false
	return h.Restore()
}

// Restore makes the copies the same as the originals.
func (h *HostFiles) Restore() error {
	folder.Dir(h.dir.Path(RalphDir)).RestorePermissions()
	for _, name := range h.added() {
		if err := h.dir.Delete(name); err != nil {
			return err
		}
	}
	for _, file := range h.files {
		if err := h.dir.Restore(file); err != nil {
			return fmt.Errorf("put %s back: %w", file.Name, err)
		}
	}
	return nil
}

// ExportUsers writes to a folder those files in which no agent can leave words: all but the plan and the progress file.
func (h *HostFiles) ExportUsers(to folder.Dir) error {
	for _, file := range h.files {
		if file.Name == h.planName || path.Dir(file.Name) == h.planName || file.Name == h.progressName {
			continue
		}
		if err := to.Restore(file); err != nil {
			return err
		}
	}
	return nil
}

// RemovedPlan returns the plan's name if an agent has removed it during the present task, and else "".
func (h *HostFiles) RemovedPlan() string {
	if !h.planWasRemoved {
		return ""
	}
	return h.planName
}

// IsCopyOfPlan reports whether a file of the checkout is some version of the plan.
func (h *HostFiles) IsCopyOfPlan(name string) bool {
	original, _ := h.Find(h.planName)
	candidate, _ := h.dir.Read(name)
	ours, oursErr := plan.Parse(h.planName, original.Data)
	theirs, theirsErr := plan.Parse(h.planName, candidate.Data)
	return oursErr == nil && theirsErr == nil && ours.SharesFeatureWith(theirs)
}

// added lists the files that the host did not send, in RalphDir and in a plan that is a folder.
func (h *HostFiles) added() []string {
	names := h.dir.Names(RalphDir)
	for _, entry := range h.dir.Entries(h.planName) {
		if h.planName != "" && plan.IsPartOfFolder(entry) && !strings.HasPrefix(h.planName, RalphDir+"/") {
			names = append(names, path.Join(h.planName, entry))
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		_, found := h.Find(name)
		return found
	})
}

// ReportAgentEdits tells the host how the agent has edited the files, and restores them before a
// gate can see the edits. If the agent has given its feature up, it returns the agent's reason.
func (h *HostFiles) ReportAgentEdits() (blocked string, err error) { return h.report(link.Edits{}) }

// ReportGateEdits is ReportAgentEdits for what a gate has written, of which the host takes nothing.
func (h *HostFiles) ReportGateEdits() error {
	_, err := h.report(link.Edits{DuringGates: true})
	return err
}

func (h *HostFiles) report(edits link.Edits) (blocked string, err error) {
	if h.isDraft {
		return "", nil
	}
	added := h.added()
	edits.Added = added[:min(len(added), MaxListed)]
	for _, original := range h.files {
		file, err := h.dir.Read(original.Name)
		switch {
		case err != nil:
			edits.Removed = append(edits.Removed, original.Name)
			h.planWasRemoved = h.planWasRemoved || original.Name == h.planName && !edits.DuringGates
		case !bytes.Equal(file.Data, original.Data):
			if original.Name != h.planName && original.Name != h.progressName {
				file.Data = nil // the host has no use for it
			}
			edits.Changed = append(edits.Changed, file)
		}
	}
	if len(edits.Added)+len(edits.Removed)+len(edits.Changed) > 0 {
		ruling, err := link.ReportEdits.Do(h.host, edits)
		if err != nil {
			return "", err
		}
		h.files = ruling.Files
		blocked = ruling.Blocked
	}
	return blocked, h.Restore()
}
