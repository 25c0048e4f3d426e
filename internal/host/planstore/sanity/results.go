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

// resultFields are the fields of a feature that a run or a command changes. The first three are the shell kit's, which
// every mirrored feature has. The others are changed only where a feature has them. The order is part of seenFile's
// format.
var resultFields = [...]string{
	"passes", "iterations_taken", "blocked_reason",
	"status", "state", "skipped", "skip", "cancelled", "blocked", "blocker", "passed", "done", "completed",
}

// These are indexes into resultFields.
const (
	passesField = iota
	iterationsField
	blockedReasonField
	firstOptionalField
)

// results are a feature's resultFields as JSON, with one spelling for each meaning. An optional field is empty where
// the feature lacks it.
type results [len(resultFields)]string

func resultsOf(f object) results {
	r := results{
		passesField:        strconv.FormatBool(f.get("passes").Bool()),
		iterationsField:    strconv.FormatInt(f.get("iterations_taken").Int(), 10),
		blockedReasonField: null,
	}
	if reason := f.get("blocked_reason").Str; reason != "" {
		r[blockedReasonField] = string(quoted(reason))
	}
	for i := firstOptionalField; i < len(r); i++ {
		if value := f.get(resultFields[i]); value.Type != gjson.JSON {
			r[i] = canonical(value, nil)
		}
	}
	// Without "passes", the status word decides. A false in the mirror would overrule that word.
	if f["passes"] == nil {
		r[passesField] = strconv.FormatBool(plan.IsDoneStatus(cmp.Or(f.get("status").Str, f.get("state").Str)))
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
	ID  string `json:"id"`
	Rev string `json:"rev"`
	// Seen are the results that Sanity had, by the feature's key.
	Seen map[string]results `json:"seen"`
	// Sent are the results that may or may not have arrived. Without them, a result that arrived unanswered and was
	// then taken back would pass for the user's edit.
	Sent map[string]results `json:"sent,omitempty"`
}

func versionOf(d document) version {
	v := version{ID: d.id, Rev: d.rev, Seen: map[string]results{}}
	for _, f := range d.features {
		v.Seen[f.key()] = resultsOf(f)
	}
	return v
}

// confirmSent moves the sent results that the remote document has to Seen, and forgets the others.
func (v *version) confirmSent(remote map[string]results) {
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

// unsent counts the features whose results Sanity is not known to have.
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
