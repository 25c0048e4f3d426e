package verify

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"go.yaml.in/yaml/v3"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
)

// These files in a run's folder copy what the ledger holds, for other tools. ralph-box never reads them back.
const (
	progressFile   = "PROGRESS.jsonl"
	verdictsFile   = "VERIFICATION-LEDGER.jsonl"
	needsHumanFile = "NEEDS-HUMAN.jsonl"
	pinsFile       = "SPEC-PINS.json"
)

// RunsDir returns the folder in which each run that has verified anything has a folder of its own.
func RunsDir(project state.Project) folder.Dir { return folder.Dir(project.Path("runs")) }

func (t *tickRun) runFolder() folder.Dir { return folder.Dir(RunsDir(t.State).Path(t.Run)) }

// emit sends an event to the caller and appends it to the run's files.
func (t *tickRun) emit(payload event.Payload) {
	if t.Emit != nil {
		t.Emit(payload)
	}
	if t.DryRun {
		return
	}
	line, err := json.Marshal(event.Event{Time: time.Now(), Run: t.Run, Payload: payload})
	t.noteWriteErr(err)
	switch payload.(type) {
	case event.VerifyStarted:
		// Every file is created, even if it stays empty, so that a reader finds them all.
		t.noteWriteErr(state.Make(t.runFolder()))
		t.noteWriteErr(t.appendLine(verdictsFile, nil))
		t.noteWriteErr(t.appendLine(needsHumanFile, nil))
	case event.VerifyEscalated:
		t.noteWriteErr(t.appendLine(needsHumanFile, line))
	}
	t.noteWriteErr(t.appendLine(progressFile, line))
}

// noteWriteErr keeps the first error in writing the run's files. The tick goes on, and reports it at the end.
func (t *tickRun) noteWriteErr(err error) {
	if t.writeErr == nil {
		t.writeErr = err
	}
}

// appendLine adds a line to a file in the run's folder. With a nil line it only creates the file.
func (t *tickRun) appendLine(name string, line []byte) error {
	f, err := t.runFolder().Open(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND)
	if err != nil {
		return err
	}
	if line != nil {
		_, err = f.Write(append(line, '\n'))
	}
	return errors.Join(err, f.Close())
}

// record stores a verdict with its evidence. The screenshots are written first, so that no verdict points
// to one that is missing.
func (t *tickRun) record(v ledger.Verdict, items []evidence.Item) (ledger.Verdict, error) {
	for i, item := range items {
		if item.Page == nil || len(item.Page.PNG) == 0 {
			continue
		}
		name := fmt.Sprintf("%04d-%s-%d.png", t.number, digestOf(v.CriterionRef), i+1)
		if err := t.runFolder().Write(folder.File{Name: name, Data: item.Page.PNG}); err != nil {
			return v, err
		}
		item.Page.File = t.runFolder().Path(name)
	}
	v, err := t.Ledger.AddVerdict(v, items)
	if err != nil {
		return v, err
	}
	line, err := json.Marshal(VerdictRecord{v, items})
	t.noteWriteErr(err)
	t.noteWriteErr(t.appendLine(verdictsFile, line))
	return v, nil
}

// writeSpecs writes the file of pinned criteria, and the file of each spec that the tick checked.
func (t *tickRun) writeSpecs() error {
	pins, err := t.Ledger.Pins()
	if err != nil {
		return err
	}
	data, err := json.MarshalIndent(pins, "", "  ")
	if err != nil {
		return err
	}
	if err := t.runFolder().Write(folder.File{Name: pinsFile, Data: append(data, '\n')}); err != nil {
		return err
	}
	written := map[string]bool{}
	for _, c := range t.criteria {
		if written[c.Spec] {
			continue
		}
		written[c.Spec] = true
		if err := writeSpec(t.Ledger, t.State, c.Spec, pins); err != nil {
			return err
		}
	}
	return nil
}

// A specFile is the content of verified/ID.yml: a spec's criteria, each with its latest verdict.
type specFile struct {
	Spec      string      `yaml:"spec"`
	Confirmed bool        `yaml:"all_confirmed"`
	Criteria  []specEntry `yaml:"criteria"`
}

type specEntry struct {
	Criterion string           `yaml:"criterion"`
	Verdict   evidence.Verdict `yaml:"verdict,omitempty"`
	Reason    string           `yaml:"reason,omitempty"`
	Judge     string           `yaml:"judge,omitempty"`
	Tags      []string         `yaml:"tags,omitempty"`
	Target    string           `yaml:"target,omitempty"`
	Version   string           `yaml:"version,omitempty"`
	Run       string           `yaml:"run,omitempty"`
	Time      time.Time        `yaml:"time,omitempty"`
	Evidence  []evidence.Item  `yaml:"evidence,omitempty"`
}

func writeSpec(l *ledger.Ledger, project state.Project, spec string, pins []ledger.Pin) error {
	file := specFile{Spec: spec, Confirmed: true}
	for _, pin := range pins {
		if pin.Spec != spec {
			continue
		}
		var items []evidence.Item
		v, err := l.LastVerdict(pin.CriterionRef)
		if v.Seq != 0 {
			_, items, err = l.Evidence(v.Seq)
		}
		if err != nil {
			return err
		}
		file.Confirmed = file.Confirmed && v.Verdict == evidence.Confirmed
		file.Criteria = append(file.Criteria, specEntry{
			Criterion: pin.Criterion,
			Verdict:   v.Verdict,
			Reason:    v.Reason,
			Judge:     v.Judge,
			Tags:      v.Tags,
			Target:    v.Target,
			Version:   v.Version,
			Run:       v.Run,
			Time:      v.Time,
			Evidence:  items,
		})
	}
	if file.Criteria == nil { // an ad-hoc criterion has no pin
		return nil
	}
	data, err := yaml.Marshal(file)
	if err != nil {
		return err
	}
	if err := project.Mkdir("verified"); err != nil {
		return err
	}
	return project.Restore(folder.File{Name: path.Join("verified", fileName(spec)+".yml"), Data: data})
}

var unsafeInName = lazy.Regexp(`[^A-Za-z0-9_-]+`)

// fileName turns a spec's id into a safe file name. An id that has to be changed gets its digest as well,
// so that two ids never share a name.
func fileName(id string) string {
	safe := fmt.Sprintf("%.80s", unsafeInName.ReplaceAllString(id, "_"))
	if safe != id {
		safe += "." + digest(id)
	}
	return safe
}
