package verify

import (
	"cmp"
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

// The files here are copies of what the ledger has, for other tools. Nothing reads them back.
const (
	progressFile   = "PROGRESS.jsonl"
	verdictsFile   = "VERIFICATION-LEDGER.jsonl"
	needsHumanFile = "NEEDS-HUMAN.jsonl"
	pinsFile       = "SPEC-PINS.json"
)

// Runs returns the folder that has one for each run with a tick.
func Runs(project state.Project) folder.Dir { return folder.Dir(project.Path("runs")) }

func (k *tick) runFolder() folder.Dir { return folder.Dir(Runs(k.State).Path(k.Run)) }

func (k *tick) emit(payload event.Payload) {
	if k.Emit != nil {
		k.Emit(payload)
	}
	if k.DryRun {
		return
	}
	line, err := json.Marshal(event.Event{Time: time.Now(), Run: k.Run, Payload: payload})
	switch payload.(type) {
	case event.VerifyStarted: // so that a reader finds all of them
		err = cmp.Or(err, state.Make(k.runFolder()), k.appendLine(verdictsFile, nil), k.appendLine(needsHumanFile, nil))
	case event.VerifyEscalated:
		err = cmp.Or(err, k.appendLine(needsHumanFile, line))
	}
	k.writeErr = cmp.Or(k.writeErr, err, k.appendLine(progressFile, line))
}

func (k *tick) appendLine(name string, line []byte) error {
	f, err := k.runFolder().Open(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND)
	if err != nil {
		return err
	}
	if line != nil {
		_, err = f.Write(append(line, '\n'))
	}
	return errors.Join(err, f.Close())
}

// record writes the screenshots first, so that no verdict points to one that is missing.
func (k *tick) record(v ledger.Verdict, items []evidence.Item) (_ ledger.Verdict, err error) {
	for i, item := range items {
		if item.Page == nil || len(item.Page.PNG) == 0 {
			continue
		}
		name := fmt.Sprintf("%04d-%s-%d.png", k.number, digestOf(v.Claim), i+1)
		if err := k.runFolder().Write(folder.File{Name: name, Data: item.Page.PNG}); err != nil {
			return v, err
		}
		item.Page.File = k.runFolder().Path(name)
	}
	if v, err = k.Ledger.AddVerdict(v, items); err != nil {
		return v, err
	}
	line, err := json.Marshal(Proof{v, items})
	k.writeErr = cmp.Or(k.writeErr, err, k.appendLine(verdictsFile, line))
	return v, nil
}

// writeSpecs writes the pins, and the file of each spec that the tick was over.
func (k *tick) writeSpecs() error {
	pins, err := k.Ledger.Pins()
	if err != nil {
		return err
	}
	data, err := json.MarshalIndent(pins, "", "  ")
	err = cmp.Or(err, k.runFolder().Write(folder.File{Name: pinsFile, Data: append(data, '\n')}))
	written := map[string]bool{}
	for _, c := range k.criteria {
		if err == nil && !written[c.Spec] {
			written[c.Spec], err = true, writeSpec(k.Ledger, k.State, c.Spec, pins)
		}
	}
	return err
}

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
		v, err := l.LastVerdict(pin.Claim)
		if v.Seq != 0 {
			_, items, err = l.Evidence(v.Seq)
		}
		if err != nil {
			return err
		}
		file.Confirmed = file.Confirmed && v.Verdict == evidence.Confirmed
		file.Criteria = append(file.Criteria, specEntry{pin.Criterion, v.Verdict, v.Reason, v.Judge, v.Tags, v.Target, v.Version, v.Run, v.Time, items})
	}
	if file.Criteria == nil { // an ad-hoc criterion has no pin
		return nil
	}
	data, err := yaml.Marshal(file)
	return cmp.Or(err, project.Mkdir("verified"), project.Restore(folder.File{Name: path.Join("verified", fileName(spec)+".yml"), Data: data}))
}

var unsafeInName = lazy.Regexp(`[^A-Za-z0-9_-]+`)

// fileName is the id itself where that is safe. A digest keeps the others apart.
func fileName(id string) string {
	safe := fmt.Sprintf("%.80s", unsafeInName.ReplaceAllString(id, "_"))
	if safe != id {
		safe += "." + digest(id)
	}
	return safe
}
