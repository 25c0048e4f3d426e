package sanity

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

const (
	projectType = "ralphProject"
	featureType = "ralphFeature"
)

// kitOrder is the order of the keys in the shell kit's plan files. Sanity keeps no order.
var kitOrder = []string{
	"_id", "_rev", "_key", "project", "id", "type", "category", "priority", "description", "schema_version",
	"steps", "estimated_complexity", "depends_on", "passes", "iterations_taken", "blocked_reason",
	"test_files", "acceptance_criteria", "unit_tests", "e2e_tests", "manual_checks", "features",
}

// An object is a JSON object whose members are not decoded, so that unknown ones pass through unchanged.
type object map[string]json.RawMessage

// objectOf returns the members of a value that are not null, since the Studio knows only absent ones.
func objectOf(value gjson.Result) object {
	o := object{}
	for name, member := range value.Map() {
		if member.Type != gjson.Null {
			o[name] = json.RawMessage(member.Raw)
		}
	}
	return o
}

func (o object) get(name string) gjson.Result { return gjson.ParseBytes(o[name]) }

func (o object) key() string { return o.get("_key").Str }

// identity is a digest by which a feature without a key is recognized.
func (o object) identity() string { return digest(o.get("id").String(), o.get("description").String()) }

// A document is a plan, from Sanity or from a file.
type document struct {
	id, rev  string
	members  object // all but the features
	features []object
	appended map[string]bool // the keys that addMissingKeys has made
}

func (d document) exists() bool { return d.rev != "" }

func parse(data []byte) (document, error) {
	root := gjson.ParseBytes(data)
	if !json.Valid(data) || !root.IsObject() {
		return document{}, errors.New("is not a JSON object")
	}
	d := document{id: root.Get("_id").Str, rev: root.Get("_rev").Str, members: objectOf(root)}
	list := d.members.get("features")
	delete(d.members, "features")
	for _, feature := range list.Array() {
		if !list.IsArray() || !feature.IsObject() {
			return document{}, errors.New("has features that are not a list of objects")
		}
		d.features = append(d.features, objectOf(feature))
	}
	return d, nil
}

// parseReply reads the document in a reply, which may have none.
func parseReply(value gjson.Result) (document, error) {
	if value.Type == gjson.Null {
		return document{}, nil
	}
	d, err := parse([]byte(value.Raw))
	if err == nil && d.members.get("_type").Str != projectType {
		err = errors.New("is not a " + projectType)
	}
	if err != nil {
		return document{}, problem.Usage("the Sanity document %s %v", text.Line(value.Get("_id").Str, 128), err).
			WithFix("correct it in the Studio, or name another with SANITY_DOCUMENT_ID")
	}
	return d, nil
}

// addMissingKeys gives a key to each feature that has none. The key follows from the feature's content, so a feature
// that was sent before is recognized.
func (d *document) addMissingKeys() {
	d.appended = map[string]bool{}
	taken, repeats := map[string]bool{"": true}, map[string]int{}
	for _, f := range d.features {
		taken[f.key()] = true
	}
	for _, f := range d.features {
		if f.key() != "" {
			continue
		}
		stem := f.identity()
		key := stem
		for taken[key] {
			repeats[stem]++
			key = stem + "-" + strconv.Itoa(repeats[stem])
		}
		taken[key] = true
		d.appended[key] = true
		f.setKey(key)
	}
}

// setKey gives a feature the members that Sanity requires of an item in a list.
func (o object) setKey(key string) {
	o["_key"] = quoted(key)
	o["_type"] = quoted(featureType)
}

// file returns d as a plan file. Of the fields that start with an underscore, it has only those to keep.
func (d document) file(keep ...string) []byte {
	features := make([]object, len(d.features))
	for i, f := range d.features {
		features[i] = maps.Clone(f)
		maps.Copy(features[i], resultsOf(f).members())
	}
	whole := object{"features": listOf(features)}
	maps.Copy(whole, d.members)
	data, _ := json.Marshal(whole) // This cannot fail, since its parts were parsed.
	var indented bytes.Buffer
	_ = json.Indent(&indented, []byte(canonical(gjson.ParseBytes(data), keep)+"\n"), "", "  ")
	return indented.Bytes()
}

// canonical returns a value as compact JSON with its keys in kitOrder, and one spelling for each string. Of the keys
// that start with an underscore, it has only those to keep.
func canonical(value gjson.Result, keep []string) string {
	var parts []string
	switch {
	case value.IsArray():
		for _, item := range value.Array() {
			parts = append(parts, canonical(item, keep))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case value.IsObject():
		members := value.Map()
		for _, name := range slices.SortedFunc(maps.Keys(members), inKitOrder) {
			if !strings.HasPrefix(name, "_") || slices.Contains(keep, name) {
				parts = append(parts, string(quoted(name))+":"+canonical(members[name], keep))
			}
		}
		return "{" + strings.Join(parts, ",") + "}"
	case value.Type == gjson.String:
		return string(quoted(value.Str))
	}
	return value.Raw
}

// inKitOrder compares two keys by kitOrder. Other keys come last, in alphabetical order.
func inKitOrder(a, b string) int {
	rank := func(key string) int {
		if i := slices.Index(kitOrder, key); i >= 0 {
			return i
		}
		return len(kitOrder)
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}

// listOf returns features as a JSON list, which is never null.
func listOf(features []object) json.RawMessage {
	data, _ := json.Marshal(append([]object{}, features...)) // This cannot fail, since they were parsed.
	return data
}

// quoted is json.Marshal without the escapes for HTML, which hurt reading.
func quoted(s string) json.RawMessage {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // A string always encodes.
	return bytes.TrimSpace(b.Bytes())
}
