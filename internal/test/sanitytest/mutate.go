package sanitytest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// resultPath matches the path of a feature's result. A patch may change no other field of a feature.
var resultPath = regexp.MustCompile(`^features\[_key=="([^"]+)"\]\.(passes|iterations_taken|blocked_reason|` +
	`status|state|skipped|skip|cancelled|blocked|blocker|passed|done|completed)$`)

type object map[string]json.RawMessage

func objectOf(value gjson.Result) object {
	o := object{}
	for name, member := range value.Map() {
		o[name] = json.RawMessage(member.Raw)
	}
	return o
}

// json encodes the object with its keys sorted, as Sanity does.
func (o object) json() []byte {
	data, _ := json.Marshal(o)
	return data
}

func (o object) text(name string) string { return gjson.ParseBytes(o[name]).String() }

func (o object) setText(name, value string) { o[name], _ = json.Marshal(value) }

func (o object) features() (list []object) {
	for _, f := range gjson.ParseBytes(o["features"]).Array() {
		list = append(list, objectOf(f))
	}
	return list
}

func (o object) setFeatures(list []object) { o["features"], _ = json.Marshal(list) }

// edit sets a field of the feature with this key, or removes it for an empty value.
func (o object) edit(key, field, value string) (matched bool) {
	list := o.features()
	i := slices.IndexFunc(list, func(f object) bool { return f.text("_key") == key })
	if i < 0 {
		return false
	}
	if value == "" {
		delete(list[i], field)
	} else {
		list[i][field] = json.RawMessage(value)
	}
	o.setFeatures(list)
	return true
}

// stamp gives a document a new revision.
func (s *Server) stamp(doc object) {
	s.revision++
	doc.setText("_rev", fmt.Sprint("rev", s.revision))
	doc.setText("_updatedAt", "2025-03-01T00:00:00Z")
}

// transact applies a list of mutations, and returns the status and body of the reply. It works on a copy, so that all
// mutations apply or none does.
func (s *Server) transact(mutations gjson.Result, returnDocuments bool) (int, string) {
	after := maps.Clone(s.documents)
	guarded := map[string]bool{} // the documents whose revision a patch has checked
	matchNothing := s.matchNothing
	s.matchNothing = false
	var ids []string
	for _, m := range mutations.Array() {
		kind := m.Get("@keys.0").Str
		body := m.Get(kind)
		id := body.Get("_id").Str
		switch {
		case len(m.Map()) != 1:
			return s.unexpected(m.Raw)
		case kind == "create" && after[id] != nil:
			return mutationError(http.StatusConflict, "Document by ID "+id+" already exists")
		case (kind == "create" || kind == "createOrReplace" && guarded[id]) && id != "" && body.Get("_type").Str != "":
			after[id] = objectOf(body)
		case kind == "patch" && body.Get("ifRevisionID").Str != "":
			id = body.Get("id").Str
			if after[id] == nil {
				return mutationError(http.StatusNotFound, "The document with the ID "+id+" was not found")
			}
			if after[id].text("_rev") != body.Get("ifRevisionID").Str {
				return mutationError(http.StatusConflict, "Document "+id+" has unexpected revision ID")
			}
			after[id] = maps.Clone(after[id])
			guarded[id] = true
			if !matchNothing && !patch(after[id], body) {
				return s.unexpected(m.Raw)
			}
		default:
			return s.unexpected(m.Raw)
		}
		ids = append(ids, id)
	}
	if len(ids) == 0 {
		return s.unexpected("a transaction with no mutations")
	}
	var results []string
	for _, id := range slices.Compact(ids) {
		s.stamp(after[id])
		result := object{"operation": json.RawMessage(`"update"`), "id": after[id]["_id"]}
		if returnDocuments {
			result["document"] = after[id].json()
		}
		results = append(results, string(result.json()))
	}
	s.documents = after
	reply := fmt.Sprintf(`{"transactionId":"rev%d","results":[%s]}`, s.revision, strings.Join(results, ","))
	return http.StatusOK, reply
}

// patch applies a patch to a document, and reports whether it knew every operation.
func patch(doc object, body gjson.Result) bool {
	for name := range body.Map() {
		if !slices.Contains([]string{"id", "ifRevisionID", "set", "unset", "insert"}, name) {
			return false
		}
	}
	changes := objectOf(body.Get("set"))
	for _, path := range body.Get("unset").Array() {
		changes[path.Str] = nil
	}
	for path, value := range changes {
		switch match := resultPath.FindStringSubmatch(path); {
		case match != nil:
			doc.edit(match[1], match[2], string(value))
		case path != "features":
			return false
		case value == nil:
			delete(doc, path)
		default:
			doc[path] = value
		}
	}
	insert := body.Get("insert")
	if insert.Exists() && gjson.ParseBytes(doc["features"]).IsArray() {
		list := doc.features()
		for _, item := range insert.Get("items").Array() {
			list = append(list, objectOf(item))
		}
		doc.setFeatures(list)
	}
	return !insert.Exists() || insert.Get("after").Str == "features[-1]"
}
