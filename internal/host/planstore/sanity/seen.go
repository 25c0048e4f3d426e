package sanity

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

const (
	seenFile = "seen.json"
	null     = "null"
)

// resultFields are the kit's three, which every mirrored feature has, and then
// those that an edit changes where a feature has them.
var resultFields = [...]string{
	"passes", "iterations_taken", "blocked_reason",
	"status", "state", "skipped", "skip", "cancelled", "blocked", "blocker", "passed", "done", "completed",
}

const kitResults = 3

// results are a feature's resultFields as JSON, each meaning in one spelling.
// One that is not the kit's is empty where the feature lacks it.
type results [len(resultFields)]string

func resultsOf(f object) results {
	r := results{strconv.FormatBool(f.get("passes").Bool()), strconv.FormatInt(f.get("iterations_taken").Int(), 10), null}
	if reason := f.get("blocked_reason").Str; reason != "" {
		r[2] = string(quoted(reason))
	}
	for i := kitResults; i < len(r); i++ {
		if value := f.get(resultFields[i]); value.Type != gjson.JSON {
			r[i] = tidy(value, nil)
		}
	}
	if f["passes"] == nil { // or the mirror's flag would overrule the word
		r[0] = strconv.FormatBool(plan.SaysDone(cmp.Or(f.get("status").Str, f.get("state").Str)))
	}
	return r
}

func (r results) members() object {
	o := object{}
	for i, name := range resultFields {
		if r[i] != "" {
			o[name] = json.RawMessage(r[i])
		}
	}
	return o
}

// A version is what Sanity is known to have of the mirror with this id and revision.
type version struct {
	ID   string             `json:"id"`
	Rev  string             `json:"rev"`
	Seen map[string]results `json:"seen"` // by key
	// Sent may or may not have arrived. Without it, a result that arrived
	// unanswered and was then taken back would pass for the user's edit.
	Sent map[string]results `json:"sent,omitempty"`
}

func versionOf(d document) version {
	v := version{ID: d.id, Rev: d.rev, Seen: map[string]results{}}
	for _, f := range d.features {
		v.Seen[f.key()] = resultsOf(f)
	}
	return v
}

// settle learns from the document which of the sent results have arrived.
func (v *version) settle(remote map[string]results) {
	for key, sent := range v.Sent {
		now, there := remote[key]
		if !there {
			continue
		}
		seen, known := v.Seen[key]
		for i := range sent {
			if !known || now[i] == sent[i] {
				seen[i] = sent[i]
			}
		}
		v.Seen[key] = seen
	}
	v.Sent = map[string]results{}
}

func (v *version) unsent(local document) (count int) {
	for _, f := range local.features {
		mine := resultsOf(f)
		if _, inDoubt := v.Sent[f.key()]; inDoubt || mine != v.Seen[f.key()] {
			count++
		}
	}
	return count
}

// base returns the version that a mirror was made from, or else the newest.
func (s *Store) base(local document) (version, error) {
	var versions []version
	file, err := s.dir.Read(seenFile)
	if err == nil {
		err = json.Unmarshal(file.Data, &versions)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return version{}, problem.Failure("%s cannot be read: %v", s.dir.Path(seenFile), err).
			WithFix("delete it; the mirror's results are then sent again")
	}
	versions = slices.DeleteFunc(versions, func(v version) bool { return v.Seen == nil })
	if len(versions) == 0 {
		return version{ID: local.id, Rev: local.rev, Seen: map[string]results{}}, nil
	}
	for _, v := range slices.Backward(versions) {
		if v.ID == local.id && v.Rev == local.rev {
			return v, nil
		}
	}
	return versions[len(versions)-1], nil
}

func (s *Store) save(versions ...version) error {
	data, err := json.Marshal(versions)
	if err != nil {
		return err
	}
	return s.dir.Restore(folder.File{Name: seenFile, Data: data})
}
